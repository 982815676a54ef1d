"""What watching a run costs, and whether reports name the bottleneck that a run is given."""

import os
import re
import statistics
import sys
import time
from html import unescape
from pathlib import Path

from harness import Command, Weir, hardware, option_parser, print_table, progress

SOURCE = "steps:\n  source: {filter: range, params: {rows: $rows}%s}\n"
GRAPHS = {
    "sum": SOURCE % "" + "  sum: {inputs: source}\n",
    "write": SOURCE % "" + "  write: {inputs: source, params: {path: $path}}\n",
    "read": "steps:\n  read: {params: {path: $path}}\n  sum: {inputs: read}\n",
    "send": SOURCE % ", ranks: 0" + "  sum: {inputs: source, ranks: 1}\n",
    "pin": SOURCE % ", ranks: 1" + "  sum: {inputs: source, ranks: 1}\n",
}


def graph(work: Path, name: str, **variables: object) -> Command:
    path = work / f"observing-{name}.yaml"
    declared = "".join(f"  {key}: {value}\n" for key, value in variables.items())
    path.write_text(f"variables:\n{declared}{GRAPHS[name]}")
    return ["run", path]


def measure_cost(weir: Weir, work: Path, name: str, words: Command, repeats: int) -> dict:
    """The modes take turns. The session's seconds leave out the writing of the files."""
    trace = work / "observing.json"
    modes = {
        "nothing": ["--progress", "none"],
        "default": [],
        "both files": ["--trace", trace, "--report", work / "observing.html"],
    }
    seconds: dict[str, list[float]] = {mode: [] for mode in modes}
    for _ in range(repeats):
        for mode, options in modes.items():
            start = time.monotonic()
            stats = weir.run([*words, *options])["stats"]
            seconds[mode].append(stats["seconds"])
            writing = time.monotonic() - start - stats["seconds"]
    row = {"run": name, "tasks": stats["cpu_tasks"]}
    row |= {f"{mode}, s": f"{statistics.median(times):.3f}" for mode, times in seconds.items()}
    return row | {"then writing, s": f"{writing:.2f}", "trace, MB": trace.stat().st_size // 10**6}


def judge(weir: Weir, work: Path, expected: str, words: Command, ranks: int = 1) -> dict:
    progress(expected)
    report = work / f"observing-{expected}.html"
    weir.run([*words, "--report", report], ranks)
    kind, sentence = re.search(r'data-kind="(.*?)">(.*?)<', report.read_text()).groups()
    verdict = "right" if kind == expected else "**wrong**"
    return {"built for": expected, "verdict": verdict, "sentence": unescape(sentence)}


def forget(path: Path) -> None:
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def judge_all(weir: Weir, work: Path, ring: Path, rows: int) -> list[dict]:
    array = work / "observing.npy"
    weir.run(graph(work, "write", rows=rows, path=array))
    forget(array)
    cpu, alone = ["--device", "cpu"], ["--device", "cpu", "--threads", 1]
    rough = ["eig", ring, "-k", 2, "--tol", 0.03]
    table = [
        judge(weir, work, "disk", [*graph(work, "read", path=array), *cpu]),
        judge(weir, work, "filter", [*rough, *alone]),
        judge(weir, work, "spill", [*rough, "--method", "lobpcg", "--memory", "32M", *cpu]),
        judge(weir, work, "uneven", [*graph(work, "pin", rows=16 * rows), *alone], 2),
        judge(weir, work, "overhead", [*graph(work, "sum", rows=rows // 128), "--block", 64, *cpu]),
        judge(weir, work, "start-up", [*graph(work, "sum", rows=1000), *alone], 2),
    ]
    if weir.run(["info"])["gpu"]:
        crowded = ["--device", "gpu", "--gpu-memory", "32M"]
        table.append(judge(weir, work, "gpu-copies", [*rough, *crowded]))
    table.append(judge(weir, work, "link", [*graph(work, "send", rows=8 * rows), *alone], 2))
    array.unlink()
    return table


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--rows", type=int, default=1 << 27, help="of the arrays, 8 bytes each")
    parser.add_argument("--tasks", type=int, default=10**6, help="of the run with tiny ones")
    parser.add_argument("--repeats", type=int, default=5, help="of each timing")
    options = parser.parse_args()
    os.environ.update(OMPI_MCA_hwloc_base_binding_policy="none")
    weir, work = options.weir, options.work
    work.mkdir(parents=True, exist_ok=True)
    ring = work / "observing-ring.h5"
    weir.run(["gen", "heisenberg", 22, "-o", ring])
    print(hardware())

    verdicts = judge_all(weir, work, ring, options.rows)
    print_table(verdicts)
    tiny = [*graph(work, "sum", rows=4 * options.tasks), "--block", 64, "--device", "cpu"]
    runs = {"tiny tasks": tiny, "eig, ring of 22": ["eig", ring, "-k", 2]}
    print_table([measure_cost(weir, work, *run, options.repeats) for run in runs.items()])
    if any(row["verdict"] != "right" for row in verdicts):
        sys.exit("a verdict was wrong")


if __name__ == "__main__":
    main()
