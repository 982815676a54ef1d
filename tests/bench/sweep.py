"""Reads and sums large arrays, cold, warm and compressed, and writes one. Prints Markdown tables.

Weir's times are those of the whole command. The peers run in this process, imports not counted.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import dask.array
import h5py
import numpy as np
from harness import Weir, hardware, option_parser, print_table, progress
from out_of_core import GIB, MIB, direct_read_seconds, evict

COLS = 4096
PIECE_ROWS = 1024
CHUNK = (256, 512)
COMPRESSED_SHARE = 8  # that array is so many times smaller, as h5py is slow to write it

# Returns the sum that it found, or None if it only moves bytes.
Contender = Callable[[], float | None]


def fill(array: h5py.Dataset | np.ndarray) -> float:
    """Writes a noisy wave, rounded as an instrument would, and returns its exact sum."""
    wave = 1000 * np.sin(np.arange(COLS) / 50)
    piece = np.round(np.random.default_rng(1).normal(wave, 20, (PIECE_ROWS, COLS)))
    total = 0.0
    for number, row in enumerate(range(0, len(array), PIECE_ROWS)):
        array[row : row + PIECE_ROWS] = piece + number
        total += (piece + number).sum()
    return total


def h5py_sum(path: Path) -> float:
    with h5py.File(path) as file:
        data = file["data"]
        rows = range(0, len(data), PIECE_ROWS)
        return sum(data[row : row + PIECE_ROWS].sum(dtype="f8") for row in rows)


def dask_sum(path: Path) -> float:
    with h5py.File(path) as file:
        array = dask.array.from_array(file["data"], chunks=(PIECE_ROWS, COLS))
        return array.sum(dtype="f8").compute()


def dd(*words: str) -> None:
    subprocess.run(["dd", "status=none", *words], check=True)


def four_deep(path: Path) -> None:
    direct_read_seconds(path)


def warm(path: Path) -> None:
    dd(f"if={path}", "of=/dev/null", "bs=4M")


@dataclass
class Bench:
    weir: Weir
    folder: Path
    repeats: int
    memory: str

    def run(self, steps: dict) -> dict:
        graph = self.folder / "graph.yaml"
        graph.write_text(json.dumps({"steps": steps}))
        return self.weir.run(["run", graph, "--memory", self.memory])

    def weir_sum(self, path: Path) -> float:
        result = self.run({"read": {"params": {"path": str(path)}}, "sum": {"inputs": "read"}})
        return np.ravel(result["results"]["sum"]["values"])[0]

    def compare(
        self, case: str, size: int, total: float, peers: dict[str, Contender], prepare: Callable
    ) -> list[dict]:
        """The contenders take turns. The ratio is to the one named Weir."""
        times = {name: [] for name in peers}
        for _ in range(self.repeats):
            for name, contend in peers.items():
                prepare()
                start = time.perf_counter()
                found = contend()
                times[name].append(time.perf_counter() - start)
                progress(f"{case}: {name}: {times[name][-1]:.2f} s")
                if found is not None and found != total:
                    sys.exit(f"{case}: {name} gave {found}, not {total}")
        medians = {name: statistics.median(seconds) for name, seconds in times.items()}
        return [
            {
                "case": case,
                "program": name,
                "median (s)": f"{median:.2f}",
                "range (s)": f"{min(times[name]):.2f} to {max(times[name]):.2f}",
                "GB/s": f"{size / median / 1e9:.2f}",
                "this / Weir": f"{median / medians['Weir']:.2f}",
            }
            for name, median in medians.items()
        ]

    def sweep(self, path: Path, total: float, peers: dict[str, Contender]) -> list[dict]:
        size = path.stat().st_size
        ours = {"Weir": lambda: self.weir_sum(path)}
        floors = {
            "`dd iflag=direct bs=16M`": lambda: dd(
                f"if={path}", "of=/dev/null", "bs=16M", "iflag=direct"
            ),
            "direct reads, four deep": lambda: four_deep(path),
        }
        first_peer = dict([next(iter(peers.items()))])
        cold = ours | floors | first_peer
        rows = self.compare(f"cold {path.suffix}", size, total, cold, lambda: evict(path))
        warm(path)
        return rows + self.compare(f"warm {path.suffix}", size, total, ours | peers, os.sync)

    def hdf5(self, rows: int) -> list[dict]:
        path = self.folder / "array.h5"
        with h5py.File(path, "w") as file:
            total = fill(file.create_dataset("data", (rows, COLS), "f8"))
        return self.sweep(
            path, total, {"Dask": lambda: dask_sum(path), "h5py": lambda: h5py_sum(path)}
        )

    def npy(self, rows: int) -> list[dict]:
        path = self.folder / "array.npy"
        total = fill(np.lib.format.open_memmap(path, "w+", "f8", (rows, COLS)))
        peers = {
            "NumPy, mapped": lambda: np.load(path, "r").sum(),
            "NumPy, loaded": lambda: np.load(path).sum(),
        }
        return self.sweep(path, total, peers)

    def deflate(self, rows: int) -> list[dict]:
        path = self.folder / "array.h5"
        rows = math.ceil(2 * rows / COMPRESSED_SHARE / PIECE_ROWS) * PIECE_ROWS
        storage = {"chunks": CHUNK, "shuffle": True, "compression": "gzip"}
        with h5py.File(path, "w") as file:
            total = fill(file.create_dataset("data", (rows, COLS), "f4", **storage))
        peers = {
            "Weir": lambda: self.weir_sum(path),
            "h5py": lambda: h5py_sum(path),
            "Dask": lambda: dask_sum(path),
        }
        return self.compare("warm, shuffle and deflate", rows * COLS * 4, total, peers, os.sync)

    def write(self, rows: int) -> list[dict]:
        path, count = self.folder / "array.npy", rows * COLS
        steps = {
            "range": {"params": {"rows": count}},
            "write": {"inputs": "range", "params": {"path": str(path)}},
        }
        zeros = ["if=/dev/zero", f"of={path}", "bs=16M", f"count={count * 8 // (16 * MIB)}"]

        def ours() -> None:
            self.run(steps)

        def clear() -> None:
            path.unlink(missing_ok=True)
            os.sync()

        peers = {
            "`dd oflag=direct conv=fsync`": lambda: dd(*zeros, "oflag=direct", "conv=fsync"),
            "Weir": ours,
        }
        table = self.compare("write and sync .npy", count * 8, 0, peers, clear)
        if not np.array_equal(np.load(path, "r")[::4099], np.arange(0, count, 4099)):
            sys.exit("the array that Weir wrote is wrong")
        return table


def main() -> None:
    cases = ["hdf5", "npy", "deflate", "write"]
    parser = option_parser(__doc__)
    parser.add_argument("--gib", type=float, default=4, help="the size of the array")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each program")
    parser.add_argument("--memory", default="256M", help="Weir's budget")
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases, help="which to run")
    options = parser.parse_args()
    rows = math.ceil(options.gib * GIB / 8 / COLS / PIECE_ROWS) * PIECE_ROWS
    options.work.mkdir(parents=True, exist_ok=True)
    table = []
    for case in options.cases:
        with tempfile.TemporaryDirectory(dir=options.work) as folder:
            bench = Bench(options.weir, Path(folder), options.repeats, options.memory)
            table += getattr(bench, case)(rows)
    print(f"{hardware()}; {options.gib:g} GiB; --memory {options.memory}")
    print_table(table)


if __name__ == "__main__":
    main()
