"""The dense product, HDF5 to HDF5 within a budget, beside the same product in memory; and the dot
product of two cold files, beside a direct read of them."""

import argparse
import os
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
from harness import Result, hardware, option_parser, print_table, progress
from out_of_core import MIB, direct_read_seconds, evict

GRAPH = """
variables: {a: , b: , c: , product: }
steps:
  a: {filter: read, params: {path: $a}}
  b: {filter: read, params: {path: $b}}
  product: {filter: $product, inputs: [a, b]}
  write: {inputs: product, params: {path: $c}}
"""


def timed(work: Callable[[], object]) -> tuple[float, object]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def load(path: Path) -> np.ndarray:
    with h5py.File(path) as file:
        return file["data"][...]


def save(path: Path, values: np.ndarray) -> None:
    with h5py.File(path, "w") as file:
        file["data"] = values


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.folder = options.work / "matmul"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.a, self.b, self.c = (self.folder / f"{name}.h5" for name in "abc")
        self.graph = self.folder / "product.yaml"
        self.graph.write_text(GRAPH)
        random = np.random.default_rng(1)
        for path in (self.a, self.b):
            save(path, random.random((options.size, options.size), options.type) - 0.5)
        os.sync()

    def weir(self, product: str, device: str) -> tuple[float, Result]:
        """The wall time of the whole process, and its stats."""
        self.c.unlink(missing_ok=True)
        words = ["run", self.graph, f"a={self.a}", f"b={self.b}", f"c={self.c}"]
        words += [f"product={product}", "--memory", self.options.memory, "--device", device]
        seconds, result = timed(lambda: self.options.weir.run(words, self.options.ranks))
        return seconds, result["stats"]

    def peer(self) -> tuple[float, float, np.ndarray]:
        """The time of the product alone and from file to file, and the product."""
        self.c.unlink(missing_ok=True)
        start = time.perf_counter()
        a, b = load(self.a), load(self.b)
        if self.options.device == "gpu":
            import cupy

            a, b = cupy.asarray(a), cupy.asarray(b)
            (a @ b).sum().get()  # the first product also loads cuBLAS
            alone, (c, _) = timed(lambda: (a @ b, cupy.cuda.runtime.deviceSynchronize()))
            c = c.get()
            start += alone  # it was taken twice
        else:
            alone, c = timed(lambda: a @ b)
        save(self.c, c)
        return alone, time.perf_counter() - start, c

    def check(self, expected: np.ndarray, roundings: int) -> None:
        bound = roundings * np.finfo(self.options.type).eps
        if not np.abs(load(self.c) - expected).max() <= bound:
            sys.exit("Weir's result is wrong")

    def products(self) -> list[dict[str, object]]:
        peer = "CuPy" if self.options.device == "gpu" else "NumPy"
        names = [f"{peer}, product alone", f"{peer}, file to file", "Weir, file to file"]
        times, peak = [], 0
        for _ in range(self.options.repeats):
            alone, whole, expected = self.peer()
            seconds, stats = self.weir("matmul", self.options.device)
            self.check(expected, self.options.size)
            times.append((alone, whole, seconds))
            peak = max(peak, stats["peak_rss_bytes"])
            progress(f"matmul: {alone:.2f} s alone, {whole:.2f} s with files; Weir {seconds:.2f} s")
        medians = [statistics.median(column) for column in zip(*times, strict=True)]
        return [
            {
                "matmul": name,
                "seconds": f"{seconds:.2f}",
                "GFLOP/s": f"{2e-9 * self.options.size**3 / seconds:.1f}",
                "of the in-memory rate": f"{medians[0] / seconds:.0%}",
                "peak RSS": f"{peak / MIB:.0f} MiB" if name.startswith("Weir") else "",
            }
            for name, seconds in zip(names, medians, strict=True)
        ]

    def dots(self) -> list[dict[str, object]]:
        expected = np.vdot(load(self.a).astype("f8"), load(self.b).astype("f8"))
        times = []
        for _ in range(self.options.repeats):
            evict(self.a)
            evict(self.b)
            direct = direct_read_seconds(self.a) + direct_read_seconds(self.b)
            times.append((direct, self.weir("dot", "cpu")[0]))
            self.check(expected, 100 * self.options.size)
        medians = [statistics.median(column) for column in zip(*times, strict=True)]
        return [
            {
                "dot, cold files": name,
                "seconds": f"{seconds:.2f}",
                "GB/s": f"{2e-9 * self.a.stat().st_size / seconds:.2f}",
                "of the direct rate": f"{medians[0] / seconds:.0%}",
            }
            for name, seconds in zip(["direct read", "Weir"], medians, strict=True)
        ]


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--size", type=int, default=8192, help="rows and columns of each matrix")
    parser.add_argument("--type", choices=["f8", "f4"], default="f8", help="of the samples")
    parser.add_argument("--memory", default="256M", help="Weir's budget")
    parser.add_argument("--ranks", type=int, default=1, help="Weir's processes")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu", help="gpu needs CuPy")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each")
    options = parser.parse_args()
    print(
        f"{options.size} x {options.size} {options.type}, --memory {options.memory}; {hardware()}"
    )
    bench = Bench(options)
    try:
        print_table(bench.products())
        print_table(bench.dots())
    finally:
        shutil.rmtree(bench.folder)


if __name__ == "__main__":
    main()
