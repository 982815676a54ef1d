"""Progress, traces and reports. Filters that sleep make runs whose bottleneck is known."""

import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from arrays import Step, chains, read, write
from graphs import graph, probes  # noqa: F401
from harness import BAD_INPUT, BINARY, FAILED, PROGRESS_LINE, TESTS, run, snapshot, weir
from watching import Report, Trace, end

BOTH = ("--trace", "t.json", "--report", "r.html")
BLOCK_ROWS = 512


def blocks(count: int, steps: str) -> tuple[str, ...]:
    """The words that run these steps after `range`, which has that many blocks."""
    text = f"steps:\n  range: {{params: {{rows: {count * BLOCK_ROWS}}}}}\n"
    text += "".join(f"  {step.strip()}\n" for step in steps.splitlines())
    return ("run", graph(text), "--block", "4K", "--device", "cpu")


def naps(count: int, micros: int, more: str = "") -> tuple[str, ...]:
    return blocks(count, f"drain: {{inputs: range, params: {{micros: {micros}}}, {more}}}")


@pytest.mark.parametrize("ranks", [1, 3])
def test_trace_has_every_task_once(ranks: int) -> None:
    weir(*naps(60, 100), "--threads", 2, *BOTH, ranks=ranks)
    trace = Trace()
    assert sorted(trace.ranks.values()) == list(range(ranks))
    spans = trace.spans("worker", "drain")
    assert sorted(span["args"]["block"] for span in spans) == list(range(60))
    assert min(span["dur"] for span in spans) >= 100


@pytest.mark.parametrize("ranks", [1, 2])
def test_trace_accounts_for_the_bytes(ranks: int) -> None:
    np.save("keys.npy", np.random.default_rng(1).integers(1 << 60, size=3 << 20))
    stats = weir("sort", "keys.npy", "-o", "out.npy", "--memory", "8M", *BOTH, ranks=ranks)["stats"]
    trace = Trace()
    assert trace.bytes("link") == stats["network_bytes"]
    assert (stats["network_bytes"] > 0) == (ranks > 1)
    assert trace.bytes("disk spill", "spill") == stats["spill_bytes"] > 0
    assert trace.bytes("disk write") == stats["disk_write_bytes"] - stats["spill_bytes"]
    assert trace.bytes("disk read") >= 24 << 20
    levels = [counter["args"] for counter in trace.counters]
    assert max(level.get("in use", 0) for level in levels) == stats["peak_budget_bytes"]
    assert {level["budget"] for level in levels if "budget" in level} == {8 << 20}


def test_watching_changes_no_result() -> None:
    weir("gen", "heisenberg", 12, "-o", "ring.h5")
    words = ("eig", "ring.h5", "--device", "cpu")
    assert weir(*words, *BOTH)["eigenvalues"] == weir(*words, "--progress", "none")["eigenvalues"]
    assert Trace().spans("phase", "solving")


def test_many_tasks_are_merged_and_still_counted() -> None:
    weir(*naps(100_000, 0), "--threads", 2, "--memory", "16M", *BOTH)
    spans = Trace().spans("worker")
    assert sum(span["args"].get("merged", 1) for span in spans) == 200_000
    assert len(spans) < 50_000
    assert "were merged" in Report().source
    assert Path("r.html").stat().st_size < 200_000


def test_clocks_are_aligned() -> None:
    """Each rank's clock is hours from the next, and a block is still read after it is made."""
    if subprocess.run(["unshare", "--time", "true"], capture_output=True).returncode:
        pytest.skip("time namespaces are not allowed")
    shift = 'exec unshare --time --fork --monotonic $((OMPI_COMM_WORLD_RANK * 9000)) "$@"'
    steps = """make: {filter: where, inputs: range, ranks: last, params: {micros: 50000}}
               use: {filter: drain, inputs: make, ranks: 0}"""
    words = (*blocks(3, steps), "--threads", 1, *BOTH, "--json")
    run(*words, ranks=2, around_rank=["sh", "-c", shift, "sh"]).result()
    trace = Trace()
    made, used = trace.spans("worker", "make", 1), trace.spans("worker", "use", 0)
    graph_on_first = trace.spans("driver", "running a graph", 0)[-1]
    assert len(made) == len(used) == 3
    for making, using in zip(made, used, strict=True):
        assert graph_on_first["ts"] - 1e6 < making["ts"] < using["ts"] < end(graph_on_first)


@pytest.mark.parametrize(
    ("step", "ranks", "threads", "kind", "named"),
    [
        ("filter: drain, params: {micros: 100000}", 1, 2, "filter", "'slow'"),
        ("filter: tally, params: {micros: 50000}", 1, 4, "serial", "'slow'"),
        ("filter: drain, params: {micros: 100000}, ranks: 1", 3, 1, "uneven", "is rank 1"),
        ("filter: drain, params: {micros: 300000, slow_rank: 2}", 3, 1, "slow-rank", "is rank 2"),
    ],
)
def test_bottleneck(step: str, ranks: int, threads: int, kind: str, named: str) -> None:
    weir(*blocks(24, f"slow: {{inputs: range, {step}}}"), "--threads", threads, *BOTH, ranks=ranks)
    report = Report()
    assert report.kind == kind, report.texts["bottleneck"]
    assert named in report.texts["bottleneck"]
    assert report.texts["filters"].index("slow") < report.texts["filters"].index("range")


def test_names_stay_text_and_the_page_stands_alone() -> None:
    name = "<img src=x onerror=\"alert('&amp;')\">\\é.h5"
    weir("gen", "heisenberg", 6, "-o", name, *BOTH)
    report = Report()
    assert name in report.texts["h1"]
    assert name in Trace().about["title"]
    assert not report.tags & {"img", "script", "link", "a", "iframe"}
    assert not report.attributes & {"src", "href", "onerror"}
    assert not re.search(r"url\(|@import|https?:", report.source)

    run("info", os.fsdecode(b"\xff\xc3\xa9<b>.h5"), *BOTH).refusal(BAD_INPUT)
    assert "\ufffdé<b>.h5" in Report().texts["failure"]
    assert "\ufffdé<b>.h5" in Trace().about["failure"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_failed_run_leaves_both(ranks: int) -> None:
    words = blocks(30, "fragile: {inputs: range, params: {how: error, block: 25}}")
    message = run(*words, *BOTH, ranks=ranks).refusal(FAILED, "sour", "block 25")
    assert message == run(*words, ranks=ranks).refusal(FAILED)
    assert "sour" in Report().texts["failure"]
    assert 25 in [span["args"]["block"] for span in Trace().spans("worker", "fragile")]


@pytest.mark.parametrize("option", ["--trace", "--report"])
@pytest.mark.parametrize("path", ["missing/x", ".", "ring.h5", "link.h5", "./out.mtx", "other"])
def test_bad_paths_are_refused_before_the_work(option: str, path: str) -> None:
    weir("gen", "heisenberg", 6, "-o", "ring.h5")
    Path("link.h5").symlink_to("ring.h5")
    other = "--report" if option == "--trace" else "--trace"
    before = snapshot()
    run("convert", "ring.h5", "-o", "out.mtx", option, path, other, "other").refusal(
        BAD_INPUT, path
    )
    assert snapshot() == before


@pytest.mark.parametrize(
    ("path", "steps", "options", "ranks"),
    [
        ("a.npy", [read("a.npy")], ["--check"], 1),
        ("a.npy", [read("a.npy")], ["--dot"], 1),
        ("a.npy", [read("soft.npy")], ["--trace", "t.json"], 3),
        ("hard.npy", [read("a.npy")], [], 1),
        ("a.npy", [read("missing.npy"), write("a.npy")], [], 1),
        ("a.npy", [("misspelt", {}), read("a.npy")], [], 1),
        ("new.npy", [read("a.npy"), write("./new.npy")], [], 3),
        ("a.h5", [read("a.h5")], [], 1),
        ("a.h5", [read("views.h5", dataset="link")], [], 3),
        ("a.h5", [read("views.h5", dataset="virtual")], [], 1),
        ("a.npy", [read("views.h5", dataset="external")], [], 1),
        ("empty.txt", [("read_text", {"path": "empty.txt"})], [], 1),
        ("graph.yaml", [read("a.npy")], [], 1),
    ],
)
def test_no_file_of_a_graph_is_replaced(
    path: str, steps: list[Step], options: list[str], ranks: int
) -> None:
    np.save("a.npy", np.arange(4))
    Path("soft.npy").symlink_to("a.npy")
    os.link("a.npy", "hard.npy")
    Path("empty.txt").touch()
    with h5py.File("a.h5", "w") as file, h5py.File("views.h5", "w") as views:
        file["x"] = np.arange(4)
        views["link"] = h5py.ExternalLink("a.h5", "x")
        layout = h5py.VirtualLayout((4,), "i8")
        layout[:] = h5py.VirtualSource(file["x"])
        views.create_virtual_dataset("virtual", layout)
        views.create_dataset("external", (4,), "i8", external=[("a.npy", 128, 32)])
    words = ("run", chains(steps), *options, "--report", path)
    before = snapshot()
    run(*words, ranks=ranks).refusal(BAD_INPUT, path, "the report may not replace it")
    assert snapshot() == before


def test_trace_that_does_not_fit_fails_and_leaves_the_old_one() -> None:
    Path("t.json").write_text("old")
    limit = ["prlimit", f"--fsize={64 << 10}"]
    run(*naps(2000, 0), *BOTH, around_rank=limit).refusal(FAILED, "t.json", "cannot write")
    assert Path("t.json").read_text() == "old"
    assert Report().kind


def progress_lines(*words: object, ranks: int = 1) -> list[str]:
    outcome = run(*words, "--threads", 1, "--progress", "lines", "--json", ranks=ranks)
    outcome.result()
    lines = outcome.stderr.splitlines()
    assert all(PROGRESS_LINE.match(line) for line in lines), lines
    return lines


@pytest.mark.parametrize("ranks", [1, 3])
def test_progress_follows_the_rank_with_the_work(ranks: int) -> None:
    lines = progress_lines(*naps(50, 50_000, "ranks: last"), ranks=ranks)
    assert len({line.split()[0] for line in lines}) == len(lines)
    shares = [int(share) for line in lines for share in re.findall(r"(\d+)%.* left", line)]
    assert shares == sorted(shares)
    assert 0 < shares[0] < 100


def test_progress_ticks_inside_one_long_task() -> None:
    assert progress_lines(*naps(1, 1_500_000))


def on_terminal(*words: object) -> str:
    """All that the command shows, on a terminal."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([BINARY, *map(str, words)], stdout=theirs, stderr=theirs, env=environment)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return shown


def test_bar_is_erased_before_a_message() -> None:
    steps = """where: {inputs: range, params: {micros: 30000}}
               fragile: {inputs: where, params: {how: error, block: 49}}
               drain: {inputs: fragile}"""
    words = (*blocks(50, steps), "--threads", 1)
    bars, message = on_terminal(*words).split("\r\033[K")
    assert re.search(r"\r\[#+\.*\] running: \d+%", bars)
    assert "\n" not in bars
    assert message.startswith("weir: ")
    assert on_terminal(*words, "--progress", "none") == message


@pytest.fixture(scope="module")
def linger(tmp_path_factory: pytest.TempPathFactory) -> tuple[object, ...]:
    """The words that load the GPU's probe, and use the GPU."""
    if not shutil.which("nvcc"):
        pytest.skip("there is no CUDA compiler")
    plugin = tmp_path_factory.mktemp("linger") / "linger.so"
    headers = f"-I{TESTS.parent / 'runtime' / 'include'}"
    sources = (TESTS / "e2e" / "gpu_probes").iterdir()
    flags = ["-shared", "-Xcompiler=-fPIC", "-arch=native"]
    subprocess.run(["nvcc", *flags, headers, *sources, "-o", plugin], check=True)
    return ("--plugin", plugin)


def on_gpu(count: int, params: str) -> tuple[str, ...]:
    steps = f"""linger: {{inputs: range, device: gpu, params: {{{params}}}}}
                drain: {{inputs: linger}}"""
    return blocks(count, steps)[:-2]


@pytest.mark.gpu
@pytest.mark.parametrize("ranks", [1, 2])
def test_kernels_are_timed_by_the_gpu(linger: tuple[object, ...], ranks: int) -> None:
    stats = weir(*on_gpu(40, "micros: 50000"), *linger, *BOTH, ranks=ranks)["stats"]
    trace = Trace()
    kernels = trace.spans("GPU", "linger")
    assert sorted(span["args"]["block"] for span in kernels) == list(range(40))
    assert min(span["dur"] for span in kernels) > 49_000
    assert trace.bytes("GPU copies") == stats["gpu_copy_bytes"]
    assert Report().kind == "gpu"
    assert 10 < stats["gpu_joules"] / stats["seconds"] < 2000


@pytest.mark.gpu
def test_faulty_kernel_is_named(
    linger: tuple[object, ...], monkeypatch: pytest.MonkeyPatch
) -> None:
    words = (*on_gpu(40, "micros: 1000, faulty_block: 17"), *linger, *BOTH)
    message = run(*words).refusal(FAILED, "illegal memory access", "'linger'")
    suspects = re.search(r"'linger', blocks? (\d+)(?: to (\d+))?", message)
    assert int(suspects[1]) <= 17 <= int(suspects[2] or suspects[1])
    assert "illegal" in Report().texts["failure"]
    monkeypatch.setenv("CUDA_LAUNCH_BLOCKING", "1")
    assert "blocks" not in run(*words).refusal(FAILED, "'linger', block 17")
