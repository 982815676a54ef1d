"""How rows flow through users' filters: routing, pinning, order, back-pressure and failure."""

from pathlib import Path

import numpy as np
import pytest
from graphs import graph, probes, values  # noqa: F401
from harness import BAD_INPUT, FAILED, run, snapshot, weir

on_any_ranks = pytest.mark.parametrize("ranks", [1, 3])

ROWS = 12 * 512
NUMBERS = np.arange(ROWS)
SMALL_BLOCKS = ("--block=4K", "--threads=2")  # of 512 numbers


def run_steps(steps: str, ranks: int, rows: int = ROWS) -> dict:
    """Runs the steps beside `range`, which has the numbers up to `rows`."""
    source = f"steps:\n          range: {{params: {{rows: {rows}}}}}"
    return weir("run", graph(source + steps), *SMALL_BLOCKS, ranks=ranks)


def tally(numbers: np.ndarray) -> list[int]:
    """What the probes give for rows that come in this order."""
    weighted = sum(position * int(value) for position, value in enumerate(numbers, start=1))
    return [len(numbers), weighted % 1_000_000_007]


@on_any_ranks
def test_locality_round_robin_and_pinning(ranks: int) -> None:
    result = run_steps(
        """
          last: {filter: where, inputs: range, ranks: last, device: cpu}
          near: {filter: where, inputs: last}
          turns: {filter: where, inputs: last, routing: round-robin}
          ends: {filter: where, inputs: last, routing: round-robin, ranks: [0, last]}
        """,
        ranks,
    )
    near, turns, ends = (values(result, name).T for name in ("near", "turns", "ends"))
    for columns in (near, turns, ends):
        np.testing.assert_array_equal(columns[:2], [NUMBERS, NUMBERS // 512])
    assert set(near[2]) == {ranks - 1}
    np.testing.assert_array_equal(turns[2], turns[1] % ranks)
    np.testing.assert_array_equal(ends[2], ends[1] % 2 * (ranks - 1))
    assert result["stats"]["gpu_tasks"] == 0


def test_a_filter_has_a_routing_of_its_own() -> None:
    name = graph(f"""
        steps:
          range: {{params: {{rows: {ROWS}}}, ranks: 1}}
          own: {{filter: tally_task, inputs: range}}
    """)
    result = weir("run", name, *SMALL_BLOCKS, ranks=3)
    assert values(result, "own")[:, 1].tolist() == [0, 1, 2] * 4
    name = graph("steps: {count_up: {params: {rows: 1}}, tally_task: {routing: locality}}")
    run("run", name).refusal(BAD_INPUT, "a routing of its own")


@on_any_ranks
def test_demand_spares_a_slow_rank(ranks: int) -> None:
    name = graph("""
        steps:
          range: {params: {rows: 300K}}
          where: {inputs: range, routing: demand, params: {micros: 20000, slow_rank: 1}}
          write: {inputs: where, params: {path: out.npy}}
    """)
    weir("run", name, *SMALL_BLOCKS, ranks=ranks)
    numbers, _, places = np.load("out.npy").T
    np.testing.assert_array_equal(numbers, np.arange(300 * 1024))
    assert set(places) == set(range(ranks))
    assert np.mean(places == 1) < 0.25


@on_any_ranks
def test_labels_and_partitions(ranks: int) -> None:
    result = run_steps(
        """
          by_value: {inputs: range, partitions: 7}
          streamed: {filter: tally, inputs: by_value, routing: label}
          tally_task: {inputs: by_value, routing: partition}
          whole: {filter: sort, inputs: tally_task, params: {key: 2, descending: true}}
        """,
        ranks,
    )
    for name in ("streamed", "whole"):
        rows = values(result, name)
        assert rows[:, [0, 2, 3]].tolist() == [[at, *tally(NUMBERS[at::7])] for at in range(7)]
        assert set(rows[:, 1]) == set(range(ranks))


@on_any_ranks
def test_order_holds_through_zero_or_many_outputs(ranks: int) -> None:
    result = run_steps(
        """
          many: {filter: repeat, inputs: range, params: {modulus: 9}, routing: round-robin}
          seen: {filter: tally, inputs: many, ranks: last}
          none: {filter: repeat, inputs: range, params: {modulus: 1}}
          unseen: {filter: tally, inputs: none}
          copies: {filter: tally, inputs: range, routing: round-robin, copies: 4}
          write: {inputs: many, params: {path: many.npy}}
          empty: {filter: write, inputs: none, params: {path: none.npy}}
        """,
        ranks,
    )
    many = NUMBERS.repeat(NUMBERS % 9)
    np.testing.assert_array_equal(np.load("many.npy").ravel(), many)
    assert np.load("none.npy").size == 0
    assert values(result, "seen").tolist() == [[0, ranks - 1, *tally(many)]]
    assert values(result, "unseen")[:, 2:].tolist() == [[0, 0]]
    dealt = [tally(NUMBERS.reshape(12, -1)[copy::4].ravel()) for copy in range(4)]
    assert values(result, "copies")[:, 2:].tolist() == dealt


@on_any_ranks
def test_broadcast(ranks: int) -> None:
    result = run_steps(
        """
          sum: {inputs: range}
          shift: {inputs: {values: range, amount: sum}}
        """,
        ranks,
    )
    np.testing.assert_array_equal(values(result, "shift").ravel(), NUMBERS - NUMBERS.sum())


@on_any_ranks
@pytest.mark.parametrize("rows", [0, 50_001])
def test_sources_and_sinks_of_unknown_length(ranks: int, rows: int) -> None:
    name = graph("""
        variables: {rows: }
        steps:
          one: {filter: count_up, params: {rows: $rows}}
          four: {filter: count_up, params: {rows: $rows}, copies: 4}
          first: {filter: write, inputs: one, params: {path: one.npy}}
          second: {filter: write, inputs: four, params: {path: four.npy}}
    """)
    weir("run", name, f"rows={rows}", *SMALL_BLOCKS, ranks=ranks)
    np.testing.assert_array_equal(np.load("one.npy").ravel(), np.arange(rows))
    np.testing.assert_array_equal(np.sort(np.load("four.npy").ravel()), np.arange(4 * rows))


def test_a_step_pinned_to_an_absent_gpu(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    name = graph("""
        steps:
          range: {params: {rows: 4, cols: 4, type: f64}}
          product: {filter: matmul, inputs: [range, range], device: gpu}
    """)
    for ranks in (1, 3):
        run("run", name, ranks=ranks).refusal(BAD_INPUT, "line 3", "GPU")


@pytest.mark.gpu
@on_any_ranks
def test_steps_pinned_to_each_device(ranks: int) -> None:
    name = graph(f"""
        variables: {{device: }}
        steps:
          range: {{params: {{rows: {ROWS}}}, device: cpu}}
          cast: {{inputs: range, params: {{type: f64}}, device: $device}}
    """)
    for pinned, option, gpu_tasks in (("gpu", "auto", 12), ("cpu", "gpu", 0)):
        words = [f"device={pinned}", f"--device={option}", *SMALL_BLOCKS]
        result = weir("run", name, *words, ranks=ranks)
        np.testing.assert_array_equal(values(result, "cast").ravel(), NUMBERS)
        assert result["stats"]["gpu_tasks"] == gpu_tasks


@on_any_ranks
@pytest.mark.parametrize("source", ["range", "count_up"])
@pytest.mark.parametrize("sink", ["drain", "tally"])
def test_a_fast_source_waits_for_a_slow_sink(ranks: int, source: str, sink: str) -> None:
    name = graph(f"""
        steps:
          {source}: {{params: {{rows: 16M}}, ranks: 0}}
          {sink}: {{inputs: {source}, params: {{micros: 1000}}, ranks: last}}
    """)
    stats = weir("run", name, "--memory=16M", "--block=512K", "--threads=2", ranks=ranks)["stats"]
    assert stats["cpu_tasks"] >= 2 * 256
    assert stats["spill_bytes"] == 0
    assert stats["peak_budget_bytes"] <= 16 * 2**20


@on_any_ranks
@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ("error", "the sample is sour"),
        ("silence", ""),
        ("pointer", "crashed"),
        ("abort", "aborted"),
        ("overflow", "crashed"),
        ("exit", "exit"),
    ],
)
def test_a_filter_that_goes_wrong_is_named(ranks: int, how: str, cause: str) -> None:
    name = graph(f"""
        steps:
          range: {{params: {{rows: {ROWS}}}, ranks: last}}
          before: {{filter: weigh, inputs: range}}
          culprit: {{filter: fragile, inputs: before, params: {{how: {how}, block: 7}}}}
          after: {{filter: weigh, inputs: culprit}}
          old: {{filter: write, inputs: after, params: {{path: old.npy}}}}
          new: {{filter: write, inputs: before, params: {{path: new.h5}}}}
    """)
    Path("old.npy").write_text("an earlier result")
    before = snapshot()
    outcome = run("run", name, *SMALL_BLOCKS, ranks=ranks)
    outcome.refusal(FAILED, "culprit", "fragile", "block 7", f"rank {ranks - 1}", cause)
    assert snapshot() == before
