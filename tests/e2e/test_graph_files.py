"""What a graph file can say, its results and its drawing."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from graphs import graph, probes, values  # noqa: F401
from harness import BAD_INPUT, FAILED, TESTS, run, snapshot, weir

ECHO = "steps: {echo: }"
TOTAL = """\
# Größe: a comment
variables:
  rows: 100
steps:
  total:
    filter: sum
    inputs: range
  range:
    params: {rows: $rows}
"""


def echoed(result: dict, step: str = "echo") -> str:
    return bytes(values(result, f"{step}.text").ravel().tolist()).decode()


def test_every_form_of_input_in_any_order() -> None:
    name = graph("""
        steps:
          named: {filter: weigh, inputs: {others: [c, b.out], first: a}}
          listed: {filter: weigh, inputs: [a, b, c, a]}
          alone: {filter: weigh, inputs: {first: b}}
          single: {filter: weigh, inputs: {first: b, others: c}}
          a: {filter: range, params: {rows: 5}}
          b: {filter: range, params: {rows: 5, start: 100}}
          c: {filter: range, params: {rows: 5, start: 1000, type: i16}}
    """)
    result = weir("run", name)
    a, b, c = (np.arange(5)[:, None] + start for start in (0, 100, 1000))
    expected = {
        "named": a + 2 * c + 3 * b,
        "listed": 5 * a + 2 * b + 3 * c,
        "alone": b,
        "single": b + 2 * c,
    }
    assert list(result["results"]) == list(expected)
    for step, array in expected.items():
        np.testing.assert_array_equal(values(result, step), array)


@pytest.mark.parametrize(
    "data",
    [
        TOTAL.encode("utf-8-sig"),
        TOTAL.encode("utf-16"),
        b"\xfe\xff" + TOTAL.encode("utf-16-be"),
        TOTAL.replace("\n", "\r\n").encode(),
        TOTAL.replace("\n", "\r").encode(),
        TOTAL.replace("steps", "Steps").replace("filter", "FILTER").encode(),
        TOTAL.replace(": ", ":\t").replace("\n", " \n\n").encode(),
        f"%YAML 1.1\n---\n{TOTAL}...\n---\n".encode(),
        b'{"steps":{"range":{"params":{"rows":100}},"total":{"filter":"sum","inputs":["range"]}}}',
    ],
    ids=["bom", "utf-16", "utf-16-be", "crlf", "cr", "case", "spaces", "markers", "json"],
)
def test_files_as_people_save_them(data: bytes) -> None:
    Path("g.yaml").write_bytes(data)
    assert values(weir("run", "g.yaml"), "total") == 4950


def test_aliases_and_merge_keys() -> None:
    name = graph("""
        steps:
          a: &source {filter: range, params: &size {rows: 2, start: 7}}
          b: *source
          c: {<<: *source, params: {start: 9, <<: [*size]}}
    """)
    result = weir("run", name)
    assert [values(result, step).ravel().tolist() for step in "abc"] == [[7, 8], [7, 8], [9, 10]]


def test_variables_and_settings() -> None:
    name = graph("""
        variables:
          stem:
          name: ${stem}_1.npy
          blank: ""
        steps:
          echo:
            params:
              text: $name$blank costs $$5 or $
    """)
    assert echoed(weir("run", name, "stem=a")) == "a_1.npy costs $5 or $"
    assert echoed(weir("run", name, "stem=a", "name=b", "name=c=d")) == "c=d costs $5 or $"
    assert echoed(weir("run", name, "echo.text=x", "stem=", "echo.text=y.z")) == "y.z"


@pytest.mark.parametrize("text", ["a: [b, {c", "$name ${x}", "x\nsteps: 1", "'\"#&*", "null", "é"])
def test_a_value_stays_text(text: str) -> None:
    name = graph("{variables: {name: }, steps: {echo: {params: {text: $name}}}}")
    assert echoed(weir("run", name, f"name={text}")) == text


def test_a_list_for_text_is_joined() -> None:
    assert echoed(weir("run", graph("steps: {echo: {params: {text: [1, b]}}}"))) == "1,b"


@pytest.mark.parametrize(
    ("settings", "reals", "wholes", "huge"),
    [
        ("", [0.25, float(np.float32(0.1))], [-3, 0, 0, 1], 0),
        (
            "real=-1e-3 single=.7 small=+2 large=1e6 flag=Yes colour=blue huge=1.5K",
            [-1e-3, float(np.float32(0.7))],
            [2, 10**6, 1, 2],
            1536,
        ),
        (
            f"real=-.inf single=0.5 small={-(2**31)} large={2**63 - 1} flag=off huge={2**64 - 1}",
            ["-inf", 0.5],
            [-(2**31), 2**63 - 1, 0, 1],
            str(2**64 - 1),
        ),
    ],
)
def test_parameters_arrive_exactly(settings: str, reals: list, wholes: list, huge: object) -> None:
    results = weir("run", graph(ECHO), *(f"echo.{word}" for word in settings.split()))["results"]
    assert results["echo.reals"]["values"] == [reals]
    assert results["echo.wholes"]["values"] == [wholes]
    assert results["echo.huge"]["values"] == [[huge]]


@pytest.mark.parametrize(
    ("param", "texts"),
    [
        ("real", ["1,5", "0x10", "1e999", "1.5x", "--1", " 1"]),
        ("single", ["0.09", "0.71", "nan"]),
        ("small", ["1.5", str(2**31), str(-(2**31) - 1), "one", "inf", "1e999"]),
        ("large", [str(2**63), str(-(2**63) - 1), "9007199254740993e0", "1_000"]),
        ("huge", ["-1", str(2**64)]),
        ("flag", ["2", "maybe"]),
        ("colour", ["1", "gree"]),
    ],
)
def test_bad_values_of_parameters(param: str, texts: list[str]) -> None:
    for text in ["", *texts]:
        run("run", graph(ECHO), f"echo.{param}={text}").refusal(BAD_INPUT, param, f"'{text}'")


def test_which_outputs_are_printed() -> None:
    steps = """
        steps:
          range: {params: {rows: 10}}
          split: {inputs: range}
          sum: {inputs: split.odds}
    """
    result = weir("run", graph(steps))
    assert {name: values(result, name).item() for name in result["results"]} == {
        "split.count": 10,
        "sum": 25,
    }
    result = weir("run", graph(steps + "    results: [split.odds, range]"))
    assert list(result["results"]) == ["split.odds", "range"]
    assert values(result, "split.odds").ravel().tolist() == [1, 3, 5, 7, 9]
    assert weir("run", graph(steps + "    results: []"))["results"] == {}


def test_the_table_shows_the_results_once_on_any_ranks() -> None:
    name = graph("steps: {range: {params: {rows: 2, cols: 2, start: 8, type: f32}}}")
    for ranks in (1, 3):
        table = run("run", name, ranks=ranks).stdout
        assert table.startswith("range: 2 x 2 f32\n   8   9\n  10  11\n\ntotal time")


def test_a_long_result_is_cut_and_says_so() -> None:
    name = graph("steps: {count_up: {params: {rows: 100000}}, range: {params: {rows: 6}}}")
    results = weir("run", name)["results"]
    assert (results["count_up"]["rows"], results["count_up"]["complete"]) == (100000, False)
    assert results["count_up"]["values"] == [[row] for row in range(2**16 - 6)]
    assert results["range"]["complete"]
    assert "only the first 65530 rows" in run("run", name).stdout


def test_a_chain_fuses_and_stores_nothing_however_it_is_listed() -> None:
    name = graph("""
        steps:
          c: {filter: shift, inputs: [b, one]}
          total: {filter: sum, inputs: c}
          a: {filter: weigh, inputs: range}
          one: {filter: range, params: {rows: 1, start: 1}}
          range: {params: {rows: 4M}}
          b: {filter: weigh, inputs: [a, a]}
    """)
    line = ["run", name, "--memory=64M", "--block=4M", "--threads=1"]
    fused, apart = weir(*line), weir(*line, "--no-fusion")
    rows, block = 2**22, 4 * 2**20
    for result in (fused, apart):
        assert values(result, "total") == 3 * rows * (rows - 1) // 2 - rows
    peaks = [result["stats"]["peak_budget_bytes"] for result in (fused, apart)]
    assert peaks[0] < 1.5 * block and 2 * block < peaks[1] < 8 * rows


def test_the_readers_of_a_stream_come_together() -> None:
    name = graph("""
        steps:
          first: {filter: sum, inputs: a}
          between: {filter: sum, inputs: b}
          second: {filter: drain, inputs: a}
          a: {filter: range, params: {rows: 4M}}
          b: {filter: range, params: {rows: 5}}
    """)
    assert weir("run", name, "--memory=16M")["stats"]["spill_bytes"] == 0


def test_no_file_is_replaced_until_all_steps_have_run() -> None:
    name = graph("""
        steps:
          range: {params: {rows: 3}}
          write: {inputs: range, params: {path: data.npy}}
          count_up: {params: {rows: 3}}
          sort: {inputs: count_up}
          read: {params: {path: data.npy}}
          weigh: {inputs: [sort, read]}
          fragile: {inputs: weigh, params: {how: error, block: 0}}
    """)
    np.save("data.npy", [10, 20, 30])
    before = snapshot()
    run("run", name).refusal(FAILED, "sour")
    assert snapshot() == before
    result = weir("run", name, "fragile.block=-1")
    assert values(result, "fragile").ravel().tolist() == [20, 41, 62]
    assert np.load("data.npy").ravel().tolist() == [0, 1, 2]


def test_a_rehearsal_does_not_refuse_a_type_that_it_guessed() -> None:
    name = graph("""
        steps:
          count_up: {params: {rows: 7}}
          cast: {inputs: count_up, params: {type: f64}}
          length: {inputs: cast}
          weigh: {inputs: [length, length]}
    """)
    assert values(weir("run", name), "weigh") == 21


def test_check_runs_nothing() -> None:
    name = graph("""
        steps:
          range: {params: {rows: 10}}
          fragile: {inputs: range, params: {how: abort, block: 0}}
          sort: {inputs: fragile}
          write: {inputs: sort, params: {path: out.npy}}
    """)
    before = snapshot()
    assert run("run", name, "--check").stdout == "g.yaml: no mistakes found\n"
    assert weir("run", name, "--check", ranks=3)["stats"]["cpu_tasks"] == 0
    assert snapshot() == before


def test_plugins_are_found_from_the_file(probes: Path, monkeypatch: pytest.MonkeyPatch) -> None:  # noqa: F811
    monkeypatch.delenv("WEIR_PLUGIN_PATH")
    Path("job").mkdir()
    shutil.copy(probes / "ports.so", "job")
    assert echoed(weir("run", graph(f"plugins: ports.so\n{ECHO}", "job/g.yaml"))) == "plain"
    run("run", graph(ECHO)).refusal(BAD_INPUT, "plugin")
    plugins = ["--plugin", "job/ports.so", "--plugin", probes / "flow.so"]
    assert echoed(weir("run", graph(ECHO), *plugins)) == "plain"


def test_all_ranks_act_on_the_text_that_rank_0_reads() -> None:
    for rank in range(3):
        Path(str(rank)).mkdir()
    graph(TOTAL, "0/g.yaml")
    graph(TOTAL.replace("100", "7"), "1/g.yaml")
    shell = ["sh", "-c", 'cd "$OMPI_COMM_WORLD_RANK" && exec "$@"', "sh"]
    result = run("run", "g.yaml", "--json", ranks=3, around_rank=shell).result()
    assert values(result, "total") == 4950


def test_a_graph_from_a_pipe() -> None:
    shell = ["sh", "-c", f'cat {graph(TOTAL)} | "$@"', "sh"]
    result = run("run", "/dev/stdin", "rows=4", "--json", around_rank=shell).result()
    assert values(result, "total") == 6


def test_graphviz_draws_the_steps_and_keeps_text_as_text() -> None:
    name = graph("""
        variables: {input: , rows: , odd: }
        steps:
          read: {params: {path: $input}}
          node: {filter: range, params: {rows: $rows}, ranks: [4, 5]}
          split: {inputs: read}
          shift: {inputs: [node, split.count]}
          write: {inputs: shift, params: {path: $odd}}
    """)
    odd = '"]; x -> y [a="\\N &lt; <b>é\\'
    dot = run("run", name, f"odd={odd}", "--dot").stdout
    assert weir("run", name, f"odd={odd}", "--dot")["dot"] == dot
    drawn = subprocess.run(["dot", "-Tjson"], input=dot, text=True, capture_output=True, check=True)
    assert drawn.stderr == ""
    picture = json.loads(drawn.stdout)

    def lines(item: dict) -> list[str]:
        return [part["text"].strip() for part in item.get("_ldraw_", []) if "text" in part]

    assert [lines(node) for node in picture["objects"]] == [
        ["read", "path = ${input}"],
        ["node (range)", "rows = ${rows}", "ranks: 4,5"],
        ["split"],
        ["shift"],
        ["write", f"path = {odd}"],
    ]
    edges = {(edge["tail"], edge["head"]): "".join(lines(edge)) for edge in picture["edges"]}
    assert edges == {(0, 2): "", (1, 3): "values", (2, 3): "count to amount", (3, 4): ""}


def test_the_list_of_filters(probes: Path) -> None:  # noqa: F811
    filters = {entry["name"]: entry for entry in weir("filters")["filters"]}
    assert {"cast", "read", "write", "sum", "split"} < set(filters)
    assert run("filters", "--format=names").stdout.split() == sorted(filters)
    assert filters["split"]["origin"] == str(probes / "ports.so")
    assert [port["access"] for port in filters["split"]["outputs"]] == ["emit", "emit", "reduce"]
    defaults = [param["default"] for param in filters["echo"]["params"]]
    assert defaults == ["plain", "0.25", "0.1", "-3", "0", "0", "false", "green"]
    assert re.search(r"^  split +Part even values from odd ones$", run("filters").stdout, re.M)


def test_the_reference_of_one_filter() -> None:
    text = " ".join(run("filters", "echo").stdout.split())
    assert "single a float (a number from 0.1 to 0.7; default 0.1)" in text
    assert "reals f64, 2 columns, emit" in text
    assert r"whole \| numbers" in run("filters", "split", "--format=markdown").stdout
    run("filters", "spilt").refusal(BAD_INPUT, "did you mean 'split'")


def test_the_stock_reference_is_that_of_the_descriptors(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("WEIR_PLUGIN_PATH")
    page = (TESTS.parent / "docs" / "stock.md").read_text()
    cure = "run: weir filters --format markdown > docs/stock.md"
    assert page == run("filters", "--format", "markdown").stdout, cure


def test_the_first_graph_of_the_manual() -> None:
    manual = (TESTS.parent / "docs" / "graphs.md").read_text()
    name = graph(re.findall(r"```yaml\n(.*?)```", manual, re.S)[0])
    table = np.random.default_rng(1).random((500, 3))
    np.save("table.npy", table)
    result = weir("run", name, "input=table.npy", "column=2")
    np.testing.assert_array_equal(np.load("sorted.npy"), table[table[:, 2].argsort()])
    np.testing.assert_allclose(values(result, "totals")[0], table.sum(axis=0), 1e-12)
