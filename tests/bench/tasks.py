"""The cost of an empty task beside StarPU's, and the memory of ten million tasks."""

import os
import statistics
import sys
from pathlib import Path

from harness import ROOT, Result, hardware, option_parser, print_table, run_json

CASES = {  # of bench_tasks: what it runs, and the peer's case
    "independent": ("independent", "independent"),
    "pipeline": ("independent blocks, each through 100 filters", "independent"),
    "state": ("a chain through one filter's state", "chain"),
    "filters": ("a chain of filters on one block, 1,000 to a graph", "chain"),
    "stream": ("a source of unknown length into an ordered sink", "chain"),
}
SCHEDULERS = ("lws", "eager")


def run_tasks(command: list[object], count: int, **environment: str) -> Result:
    result = run_json([*command, count], environment)
    if result["tasks"] != count:
        sys.exit(f"{command}: {result['tasks']} tasks ran, not {count}")
    return result


def compare(folder: Path, count: int, repeats: int) -> list[dict[str, object]]:
    """StarPU gets the best of its schedulers, with a worker on every core or one core left free."""
    cores = len(os.sched_getaffinity(0))
    settings = [(name, workers) for name in SCHEDULERS for workers in {cores, max(cores - 1, 1)}]
    times: dict[tuple[object, ...], list[float]] = {}
    for _ in range(repeats):
        for case in CASES:
            seconds = run_tasks([folder / "bench_tasks", case], count)["seconds"]
            times.setdefault((case,), []).append(1e6 * seconds / count)
        for case in ("independent", "chain"):
            for name, workers in settings:
                seconds = run_tasks(
                    [folder / "peer_starpu", case],
                    count,
                    STARPU_SCHED=name,
                    STARPU_NCPU=str(workers),
                    STARPU_NOPENCL="0",
                    STARPU_SILENT="1",
                )["seconds"]
                times.setdefault((case, name, workers), []).append(1e6 * seconds / count)

    rows: list[dict[str, object]] = []
    for case, (title, peer_case) in CASES.items():
        ours = statistics.median(times[case,])
        medians = ((statistics.median(times[(peer_case, *s)]), *s) for s in settings)
        peer, name, workers = min(medians)
        rows.append(
            {
                "tasks": title,
                "Weir (µs)": f"{ours:.2f}",
                "StarPU (µs)": f"{peer:.2f}",
                "its best setting": f"{name}, {workers} workers",
                "Weir / StarPU": f"{ours / peer:.2f}",
            }
        )
    return rows


def memory(folder: Path, case: str, ranks: int) -> dict[str, object]:
    launcher = [ROOT / "tests/mpirun.sh", ranks] if ranks > 1 else []
    row: dict[str, object] = {"tasks": CASES[case][0], "ranks": ranks}
    for count in (100_000, 10_000_000):
        peak = run_tasks([*launcher, folder / "bench_tasks", case], count)["peak_rss_bytes"]
        row[f"peak RSS, {count:,} tasks (MiB)"] = f"{peak / 2**20:.1f}"
    return row


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--tasks", type=int, default=500_000, help="in each timed run")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each case")
    options = parser.parse_args()
    folder = options.weir.program.parent / "tests/bench"
    if not (folder / "peer_starpu").exists():
        sys.exit("peer_starpu was not built: install libstarpu-dev, and run cmake again")

    print(hardware())
    print_table(compare(folder, options.tasks, options.repeats))
    cases = ("independent", "pipeline", "stream")
    print_table([memory(folder, case, ranks) for case in cases for ranks in (1, 2)])


if __name__ == "__main__":
    main()
