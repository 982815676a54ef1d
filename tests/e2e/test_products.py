"""The matmul and dot filters, from files to files, against NumPy."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import BAD_INPUT, run, size_in_bytes, size_named, weir

GRAPH = """
steps:
  a: {{filter: read, params: {{path: a.npy}}}}
  b: {{filter: read, params: {{path: b.h5}}}}
  product: {{filter: {name}, inputs: [a, b]}}
  write: {{inputs: product, params: {{path: c.npy}}}}
"""


def sample(seed: int, shape: tuple[int, ...], dtype: str = "f8") -> np.ndarray:
    return (20 * np.random.default_rng(seed).standard_normal(shape)).astype(dtype)


def job(name: str, a: np.ndarray, b: np.ndarray) -> list[str]:
    np.save("a.npy", a)
    with h5py.File("b.h5", "w") as file:
        file["b"] = b
    Path("graph.yaml").write_text(GRAPH.format(name=name))
    return ["run", "graph.yaml"]


def assert_product(a: np.ndarray, b: np.ndarray, dtype: str = "f8") -> None:
    """Checks c.npy within the usual bound for a sum of products, and for NaN and Inf in place."""
    found = np.load("c.npy")
    with np.errstate(invalid="ignore"):
        a, b = a.astype("f8"), b.astype("f8")
        expected = np.atleast_1d(a @ b)
        bound = 2 * a.shape[-1] * np.finfo(dtype).eps * np.atleast_1d(abs(a) @ abs(b))
    assert (found.shape, found.dtype) == (expected.shape, dtype)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(found[~finite], expected[~finite])
    assert np.all(abs(found[finite] - expected[finite]) <= bound[finite])


@pytest.mark.parametrize(
    ("a_shape", "b_shape", "budget", "ranks"),
    [
        ((1, 1), (1, 1), "1M", 1),
        ((701, 603), (603, 807), "2M", 1),
        ((701, 603), (603, 807), "2M", 3),
        ((3, 20011), (20011, 31), "2M", 1),
        ((50021, 7), (7, 9), "1M", 1),
        ((501, 1003), (1003,), "1M", 1),
        ((1003,), (1003, 501), "1M", 1),
        ((300007,), (300007,), "1M", 1),
        ((0, 5), (5, 3), "1M", 1),
    ],
)
def test_shapes(a_shape: tuple, b_shape: tuple, budget: str, ranks: int) -> None:
    a, b = sample(1, a_shape), sample(2, b_shape)
    result = weir(*job("matmul", a, b), "--memory", budget, ranks=ranks)
    assert result["stats"]["peak_budget_bytes"] <= size_in_bytes(budget)
    assert_product(a, b)


@pytest.mark.parametrize(
    ("a_type", "b_type", "c_type"),
    [("f4", "f4", "f4"), ("f4", "f8", "f8"), ("i2", "f4", "f4"), ("i8", "i1", "f8")],
)
def test_types(a_type: str, b_type: str, c_type: str) -> None:
    a, b = sample(1, (301, 403), a_type), sample(2, (403, 305), b_type)
    weir(*job("matmul", a, b), "--memory", "1M")
    assert_product(a, b, c_type)


def test_transposes() -> None:
    a, b = sample(1, (403, 301)), sample(2, (305, 403))
    weir(*job("matmul", a, b), "product.transpose_a=true", "product.transpose_b=true")
    assert_product(a.T, b.T)


@pytest.mark.parametrize("device", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(("rows", "cols"), [(301, 305), (301, 1), (1, 305)])
def test_nan_and_inf(rows: int, cols: int, device: str) -> None:
    a, b = sample(1, (rows, 403)), sample(2, (403, cols))
    if rows > 1:
        b[400] = 0
        a[0, 400], a[1, 3], a[2, 100] = np.inf, -np.inf, np.nan
    if cols > 1:
        a[:, 7] = 0
        b[7, 0], b[5, 1], b[300, 2] = np.inf, np.inf, np.nan
    weir(*job("matmul", a, b), "--memory", "1M", "--device", device)
    assert_product(a, b)


@pytest.mark.parametrize(
    ("shape", "dtype", "ranks"),
    [((400009,), "f8", 1), ((400009,), "f4", 3), ((61, 50, 70), "f8", 1), ((0,), "f8", 1)],
)
def test_dot(shape: tuple, dtype: str, ranks: int) -> None:
    x, y = abs(sample(1, shape, dtype)), abs(sample(2, shape, dtype))
    weir(*job("dot", x, y), "--memory", "1M", ranks=ranks)
    expected = np.vdot(x.astype("f8"), y.astype("f8"))
    np.testing.assert_allclose(np.load("c.npy"), [expected], rtol=100 * np.finfo(dtype).eps)


@pytest.mark.parametrize(
    ("name", "a_shape", "b_shape", "words"),
    [
        ("matmul", (3, 4), (5, 6), "a is 3 x 4 and b is 5 x 6"),
        ("matmul", (3, 4), (5,), "b is a vector of 5"),
        ("matmul", (2, 3, 4), (12, 6), "a is 2 x 3 x 4, but a factor has one or two axes"),
        ("matmul", (5, 0), (0, 3), "a is an empty vector or has no columns"),
        ("dot", (3, 4), (4, 3), "x is 3 x 4 and y is 4 x 3"),
    ],
)
def test_wrong_shapes(name: str, a_shape: tuple, b_shape: tuple, words: str) -> None:
    run(*job(name, sample(1, a_shape), sample(2, b_shape))).refusal(BAD_INPUT, words)
    assert not Path("c.npy").exists()


@pytest.mark.parametrize(("rows", "inner", "cols"), [(3, 3, 5000), (2, 9000, 2)])
def test_a_refusal_names_a_budget_that_does(rows: int, inner: int, cols: int) -> None:
    a, b = sample(1, (rows, inner)), sample(2, (inner, cols))
    words = job("matmul", a, b)
    budget = size_named(run(*words, "--memory", "160K").refusal(BAD_INPUT, "a product"))
    weir(*words, "--memory", budget)
    assert_product(a, b)
