"""Converts and solves two problems far larger than the budget. Prints Markdown tables.

Exits with status 1 if an answer is wrong or a rank outgrows its budget and allowance.
"""

import mmap
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from harness import Command, Result, Weir, hardware, option_parser, print_table, progress
from large_problems import KroneckerSum, large_matrix, large_vectors
from problems import COUNT

MIB, GIB = 2**20, 2**30
ALLOWANCE_MIB = 64  # what a rank may hold beyond its budget: code, stacks and MPI
TOLERANCE = 1e-8
REQUEST_BYTES, REQUESTS_DEEP = 4 * MIB, 4

SOLVE = ["eig", "-k", COUNT, "--tol", TOLERANCE]

PROBLEMS = {"matrix": large_matrix, "vectors": large_vectors}


def evict(path: Path) -> None:
    """Takes the file out of the page cache, which would otherwise hide the disk."""
    with path.open("rb") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def direct_read_seconds(path: Path) -> float:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECT)
    offsets = range(0, path.stat().st_size, REQUEST_BYTES)

    def read(lane: int) -> None:
        with mmap.mmap(-1, REQUEST_BYTES, flags=mmap.MAP_PRIVATE) as aligned:
            aligned.madvise(mmap.MADV_HUGEPAGE)  # or the kernel cuts each request into pieces
            for offset in offsets[lane::REQUESTS_DEEP]:
                os.preadv(descriptor, [aligned], offset)

    start = time.perf_counter()
    with ThreadPoolExecutor(REQUESTS_DEEP) as pool:
        list(pool.map(read, range(REQUESTS_DEEP)))
    os.close(descriptor)
    return time.perf_counter() - start


def busy_read_seconds(path: Path) -> float:
    """The same while every core computes. A virtual disk may take its time from those cores."""
    spin = [sys.executable, "-c", "while True: pass"]
    spinners = [subprocess.Popen(spin) for _ in os.sched_getaffinity(0)]
    try:
        return direct_read_seconds(path)
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def children_disk_bytes() -> np.ndarray:
    """Read and written, as the kernel counts them at the disk."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 512 * np.array([usage.ru_inblock, usage.ru_oublock])


@dataclass
class Bench:
    weir: Weir
    work: Path
    memory_mib: int
    sizing: Command
    steps: list[dict[str, object]] = field(default_factory=list)
    passes: list[dict[str, object]] = field(default_factory=list)
    failed: bool = False

    def judge(self, text: str, good: bool) -> str:
        self.failed |= not good
        return text if good else f"**{text}: fails**"

    def step(self, problem: KroneckerSum, ranks: int, source: Path, command: Command) -> Result:
        progress(f"{problem.kind}: {command[0]} on {ranks} ranks")
        evict(source)
        common = ["--memory", f"{self.memory_mib}M", "--scratch", self.work, "--device", "cpu"]
        common += self.sizing
        before = children_disk_bytes()
        result = self.weir.run([*command, source, *common], ranks)
        read, written = (children_disk_bytes() - before) / GIB

        peak = result["stats"]["peak_rss_bytes"] / MIB
        limit = self.memory_mib + ALLOWANCE_MIB
        row = {
            "problem": problem.kind,
            "step": command[0],
            "ranks": ranks,
            "input (GiB)": f"{source.stat().st_size / GIB:.2f}",
            "seconds": f"{result['stats']['seconds']:.1f}",
            f"peak RSS (MiB, limit {limit})": self.judge(f"{peak:.0f}", peak <= limit),
            "read (GiB)": f"{read:.1f}",
            "written (GiB)": f"{written:.1f}",
            "passes": result.get("passes", ""),
            "relative error": "",
        }
        if "eigenvalues" in result:
            error = np.max(np.abs(result["eigenvalues"] / problem.values - 1))
            row["relative error"] = self.judge(f"{error:.1e}", error <= TOLERANCE)
        self.steps.append(row)
        return result

    def solve(self, problem: KroneckerSum, ranks: int, store: Path) -> Result:
        return self.step(problem, ranks, store, SOLVE)

    def time_passes(self, problem: KroneckerSum, ranks: int, store: Path, threads: int) -> None:
        """The compute time is that of the same solve with the whole matrix in memory."""
        solve = [*SOLVE, "--threads", threads]
        before = direct_read_seconds(store)
        result = self.step(problem, ranks, store, solve)
        after = direct_read_seconds(store)
        roomy = ["--memory", 2 * store.stat().st_size // ranks + GIB, "--device", "cpu"]
        resident = self.weir.run([*solve, store, "--width", result["width"], *roomy], ranks)

        whole, compute = (run["solve_seconds"] / run["passes"] for run in (result, resident))
        row = {
            "ranks x threads": f"{ranks} x {threads}",
            "method": f"{result['method']}, width {result['width']}",
            "a pass (s)": f"{whole:.2f}",
            "direct read before, after (s)": f"{before:.2f}, {after:.2f}",
            "with busy cores (s)": f"{busy_read_seconds(store):.2f}",
            "compute (s)": f"{compute:.2f}",
            "pass / max(mean read, compute)": f"{whole / max((before + after) / 2, compute):.2f}",
        }
        self.passes.append(row)


def main() -> int:
    parser = option_parser(__doc__)
    parser.add_argument(
        "--problems",
        nargs="+",
        choices=PROBLEMS,
        default=list(PROBLEMS),
        help="which part is large",
    )
    parser.add_argument("--ranks", nargs="+", type=int, default=[1, 2], help="rank counts to try")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the problems' sizes")
    parser.add_argument("--memory", type=int, default=256, help="each rank's budget in MiB")
    parser.add_argument("--block", help="a block size to force, such as 32K")
    options = parser.parse_args()
    sizing = ["--block", options.block] if options.block else []
    bench = Bench(options.weir, options.work, options.memory, sizing)
    print(f"The {COUNT} smallest pairs with `--memory {options.memory}M`, on {hardware()}.\n")

    try:
        for name in options.problems:
            problem = PROBLEMS[name](options.scale)
            vectors = problem.rows * COUNT * 8 / GIB
            print(
                f"- {problem.kind}: {problem.rows:,} rows; the eigenvectors take {vectors:.2f} GiB."
            )
            text = problem.market_file(options.work)
            store = text.with_suffix(".h5")
            for ranks in options.ranks:
                bench.step(problem, ranks, text, ["convert", "-o", store])
                if name == "matrix":
                    share = max(len(os.sched_getaffinity(0)) // ranks, 1)
                    # With half of the cores, the others are free for the disk.
                    for threads in sorted({share, max(share // 2, 1)}, reverse=True):
                        bench.time_passes(problem, ranks, store, threads)
                else:
                    bench.solve(problem, ranks, store)
                store.unlink()
    finally:
        for table in filter(None, (bench.steps, bench.passes)):
            print_table(table)
    return int(bench.failed)


if __name__ == "__main__":
    sys.exit(main())
