"""Matrices and answers made without Weir, and checks of its results against them."""

import gzip
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path

import h5py
import numpy as np
import scipy.io
import scipy.sparse as sp
from harness import data_file

EPSILON = np.finfo(float).eps

# By PRIMME. The fourth and fifth, and the sixth and seventh, are exact repeats.
RING22_LOWEST = [
    *(-9.786880652, -9.588107241, -9.471090152, -9.334834758),
    *(-9.334834758, -9.159898762, -9.159898762, -9.025270460),
]

PUBLISHED_MATRICES = [
    "SiH4.mtx",
    "ELSES_MATRIX_VCNT400std_A.mtx",
    "494_bus.mtx",
    "1138_bus.mtx.gz",
    "Journals.mtx",
    "ca-GrQc.mtx",
]


def published(name: str) -> tuple[list[object], list[float]]:
    """The arguments of `weir eig` for a matrix of the test data, and its eigenvalues by LAPACK."""
    rows = (line.split("\t") for line in data_file("EXPECTED.tsv").read_text().splitlines())
    _, options, _, values = next(row for row in rows if row[0] == name)
    words = [data_file(name), "-k", 8, *([] if options == "-" else options.split())]
    return words, [float(value) for value in values.split()]


def laplace(nx: int, ny: int, nz: int) -> sp.csr_matrix:
    x, y, z = (sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n)) for n in (nx, ny, nz))
    return sp.csr_matrix(sp.kronsum(sp.kronsum(x, y), z))


def laplace_spectrum(nx: int, ny: int, nz: int) -> np.ndarray:
    x, y, z = (4 * np.sin(np.arange(1, n + 1) * np.pi / (2 * n + 2)) ** 2 for n in (nx, ny, nz))
    return np.sort(np.add.outer(np.add.outer(x, y), z), axis=None)


def heisenberg(sites: int) -> sp.csr_matrix:
    """Sums products of spin operators over the whole space, then keeps one sector of it."""

    def on_site(operator: list[list[float]], site: int) -> sp.csr_matrix:
        above, below = sp.identity(2 ** (sites - 1 - site)), sp.identity(2**site)
        return sp.csr_matrix(sp.kron(sp.kron(above, sp.csr_matrix(operator)), below))

    z = [on_site([[-0.5, 0.0], [0.0, 0.5]], site) for site in range(sites)]
    up = [on_site([[0.0, 0.0], [1.0, 0.0]], site) for site in range(sites)]
    bonds = [(site, (site + 1) % sites) for site in range(sites)]
    whole = sum(z[i] @ z[j] + (up[i] @ up[j].T + up[i].T @ up[j]) / 2 for i, j in bonds)
    sector = [state for state in range(2**sites) if state.bit_count() == sites // 2]
    return sp.csr_matrix(whole)[sector][:, sector]


def random_symmetric(rows: int, seed: int, per_row: int = 6) -> sp.csr_matrix:
    random = np.random.default_rng(seed)
    places = tuple(random.integers(rows, size=(2, rows * per_row // 2)))
    half = sp.csr_matrix((random.normal(size=len(places[0])), places), shape=(rows, rows))
    return sp.csr_matrix(half + half.T)


def write_text(path: str | Path, form: str, lines: Iterable[str]) -> None:
    """Writes a Matrix Market file of a form such as "coordinate real general"."""
    header = [f"%%MatrixMarket matrix {form}", "% a comment"]
    text = "".join(f"{line}\n" for line in itertools.chain(header, lines)).encode()
    Path(path).write_bytes(gzip.compress(text, 1) if str(path).endswith(".gz") else text)


def write_matrix(path: str | Path, matrix: sp.spmatrix | np.ndarray) -> None:
    lower = sp.tril(sp.coo_matrix(matrix))
    entries = zip(lower.row.tolist(), lower.col.tolist(), lower.data.tolist(), strict=True)
    lines = [f"{row + 1} {col + 1} {value!r}" for row, col, value in entries]
    size = f"{lower.shape[0]} {lower.shape[1]} {len(lines)}"
    write_text(path, "coordinate real symmetric", [size, *lines])


def read_matrix(path: str | Path) -> sp.csr_matrix:
    return sp.csr_matrix(scipy.io.mmread(str(path)))


def assert_same_matrix(path: str | Path, expected: sp.spmatrix | np.ndarray) -> None:
    found = read_matrix(path)
    assert found.shape == expected.shape
    assert (found != sp.csr_matrix(expected)).nnz == 0


def assert_values(result: dict, expected: Sequence[float], floor: float = 1e-12) -> None:
    assert result["converged"] is True
    assert result["pair_converged"] == [True] * len(expected)
    np.testing.assert_allclose(result["eigenvalues"], expected, rtol=1e-8, atol=floor)


def assert_pairs(path: str | Path, matrix: sp.spmatrix, result: dict) -> None:
    """The store holds what was printed: orthonormal vectors that have the stated residuals."""
    with h5py.File(path, "r") as store:
        values, vectors = store["eigenvalues"][:], store["eigenvectors"][:]
        assert values.tolist() == result["eigenvalues"]
        assert store["residuals"][:].tolist() == result["residuals"]
        assert store["converged"][:].astype(bool).tolist() == result["pair_converged"]
    assert vectors.shape == (matrix.shape[0], len(values))
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(values)), rtol=0, atol=1e-10)

    residuals = np.linalg.norm(matrix @ vectors - vectors * values, axis=0)
    rounding = 100 * EPSILON * np.linalg.norm(abs(matrix) @ abs(vectors), axis=0)
    assert np.all(abs(residuals - result["residuals"]) <= rounding + 1e-9 * residuals)
