"""`weir sort` in a small budget against NumPy's default sort in memory, from .npy to .npy.

Needs NumPy 2, whose sort is vectorised, and disk for three times the input. The two take turns,
with the input in the page cache, and their outputs must be equal. Weir's time is the whole
process's; NumPy's leaves out starting Python.
"""

import argparse
import hashlib
import mmap
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import Result, hardware, option_parser, print_table, progress, run_json

CHUNK_KEYS = 1 << 21

# Each makes the keys at some positions, of `count` in all.
KEYS = {
    "uniform": lambda random, at, count: random.integers(0, 2**64, len(at), np.uint64),
    "normal": lambda random, at, count: random.standard_normal(len(at)),
    "skewed": lambda random, at, count: random.zipf(1.3, len(at)),
    "few": lambda random, at, count: random.integers(0, 16, len(at)) << 40,
    "equal": lambda random, at, count: at * 0,
    "sorted": lambda random, at, count: at,
    "reversed": lambda random, at, count: count - at,
}


def write_keys(path: Path, kind: str, count: int) -> None:
    random = np.random.default_rng(1)
    with path.open("wb") as file:
        for first in range(0, count, CHUNK_KEYS):
            keys = KEYS[kind](random, np.arange(first, min(first + CHUNK_KEYS, count)), count)
            if first == 0:
                header = {"descr": keys.dtype.str, "fortran_order": False, "shape": (count,)}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(keys.data)
        os.fsync(file)


def take_digest(path: Path) -> str:
    """Hashes an output, and removes it so that writing it back cannot slow the next run."""
    keys = np.load(path, mmap_mode="r")
    digest = f"{keys.dtype} {keys.shape} {hashlib.sha256(keys.data).hexdigest()}"
    del keys
    path.unlink()
    os.sync()
    return digest


def spill_seconds(folder: Path, size: int) -> float:
    """The time to write that many bytes and read them back, with direct I/O."""
    buffer = mmap.mmap(-1, 32 << 20)
    buffer.write(np.random.default_rng(1).bytes(len(buffer)))
    offsets = range(0, size, len(buffer))
    file = os.open(folder, os.O_TMPFILE | os.O_RDWR | os.O_DIRECT)
    start = time.perf_counter()
    for transfer in (os.pwritev, os.preadv):
        for offset in offsets:
            transfer(file, [buffer], offset)
    seconds = time.perf_counter() - start
    os.close(file)
    return seconds


def copy_seconds(source: Path, target: Path) -> float:
    start = time.perf_counter()
    with source.open("rb") as reader, target.open("wb") as writer:
        shutil.copyfileobj(reader, writer, 1 << 20)
    seconds = time.perf_counter() - start
    target.unlink()
    return seconds


def run_weir(options: argparse.Namespace, source: Path, target: Path) -> Result:
    settings = ["--memory", options.memory, "--device", options.device, "--scratch", source.parent]
    start = time.perf_counter()
    stats = options.weir.run(["sort", source, "-o", target, *settings], options.ranks)["stats"]
    return stats | {"seconds": time.perf_counter() - start}


def median_seconds(runs: list[Result]) -> float:
    return statistics.median(run["seconds"] for run in runs)


def timing(runs: list[Result]) -> str:
    times = sorted(run["seconds"] for run in runs)
    return f"{median_seconds(runs):.2f} s ({times[0]:.2f} to {times[-1]:.2f})"


def peak(runs: list[Result]) -> str:
    return f"{max(run['peak_rss_bytes'] for run in runs) / 2**20:.0f} MiB"


def compare(options: argparse.Namespace, kind: str, folder: Path) -> dict[str, object]:
    source, target = folder / "keys.npy", folder / "sorted.npy"
    write_keys(source, kind, int(options.gigabytes * 1e9) // 8)
    peer = [sys.executable, Path(__file__).with_name("peer_sort.py"), source, target]
    ours, theirs, digests = [], [], set()
    for _ in range(options.repeats):
        theirs.append(run_json(peer)["stats"])
        digests.add(take_digest(target))
        ours.append(run_weir(options, source, target))
        digests.add(take_digest(target))
        progress(f"{kind}: Weir {ours[-1]['seconds']:.2f} s, NumPy {theirs[-1]['seconds']:.2f} s")
    if len(digests) != 1:
        sys.exit(f"{kind}: Weir's output differs from NumPy's")
    return {
        "keys": kind,
        "Weir": timing(ours),
        f"NumPy {np.__version__}": timing(theirs),
        "NumPy / Weir": f"{median_seconds(theirs) / median_seconds(ours):.2f}",
        "Weir's RSS": peak(ours),
        "NumPy's RSS": peak(theirs),
        "floor: spill and read back": f"{spill_seconds(folder, source.stat().st_size):.2f} s",
        "floor: copy the file": f"{copy_seconds(source, target):.2f} s",
    }


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--gigabytes", type=float, default=4.0, help="of 64-bit keys")
    parser.add_argument("--memory", default="256M", help="Weir's budget")
    parser.add_argument("--device", choices=["auto", "cpu", "gpu"], default="cpu", help="Weir's")
    parser.add_argument("--ranks", type=int, default=1, help="Weir's")
    parser.add_argument("--keys", nargs="+", choices=KEYS, default=["uniform"], help="their kinds")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each sort")
    options = parser.parse_args()
    print(
        f"{options.gigabytes:g} GB of 64-bit keys, --memory {options.memory},"
        f" --device {options.device}, median of {options.repeats} runs, on {hardware()}."
    )
    options.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=options.work) as folder:
        print_table([compare(options, kind, Path(folder)) for kind in options.keys])


if __name__ == "__main__":
    main()
