"""Small graph files for the tests of arrays and text."""

import json
from pathlib import Path

import numpy as np
from harness import Outcome, run

TYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f4", "f8"]

Step = tuple[str, dict]


def chains(*lists: list[Step]) -> Path:
    """A graph file in which each step of each list feeds the next."""
    steps = {}
    for steps_in_line in lists:
        before = {}
        for name, params in steps_in_line:
            step = name if name not in steps else f"{name}{len(steps)}"
            steps[step] = {"filter": name, "params": params, **before}
            before = {"inputs": step}
    Path("graph.yaml").write_text(json.dumps({"steps": steps}, indent=1, ensure_ascii=False))
    return Path("graph.yaml")


def attempt(*steps: Step, options: tuple = (), ranks: int = 1) -> Outcome:
    return run("run", chains(list(steps)), "--json", *options, ranks=ranks)


def execute(*lists: list[Step], options: tuple = (), ranks: int = 1) -> dict:
    return run("run", chains(*lists), "--json", *options, ranks=ranks).result()


def outputs(*lists: list[Step], options: tuple = (), ranks: int = 1) -> list[np.ndarray]:
    """What the last step of each list gives."""
    saved = [[*steps, ("write", {"path": f"out{i}.npy"})] for i, steps in enumerate(lists)]
    execute(*saved, options=options, ranks=ranks)
    return [np.load(f"out{i}.npy") for i in range(len(lists))]


def read(path: str, **params: object) -> Step:
    return "read", {"path": path, **params}


def write(path: str, **params: object) -> Step:
    return "write", {"path": path, **params}


def sample(shape: tuple[int, ...], code: str = "f8") -> np.ndarray:
    """Seeded values, over the whole range of an integer type."""
    generator = np.random.default_rng(sum(shape))
    dtype = np.dtype(code)
    if dtype.kind == "f":
        return np.asarray(generator.standard_normal(shape)).astype(dtype)
    limits = np.iinfo(dtype)
    native = dtype.newbyteorder("=")
    return generator.integers(limits.min, limits.max, shape, native, endpoint=True).astype(dtype)


def assert_same(found: np.ndarray, expected: np.ndarray) -> None:
    assert found.shape == expected.shape
    assert found.dtype == expected.dtype.newbyteorder("=")
    np.testing.assert_array_equal(found, expected)
