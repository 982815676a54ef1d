"""The conjugate-gradient example against SciPy."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sparse
from harness import (
    BAD_INPUT,
    BINARY,
    HANG_SECONDS,
    LAUNCHER_SETTINGS,
    NOT_CONVERGED,
    TESTS,
    weir,
)
from scipy.sparse.linalg import spsolve

PROGRAM = BINARY.parent / "examples/cg/cg"
pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="the example is not built")


def cg(matrix: str, *words: object, ranks: int = 1) -> subprocess.CompletedProcess:
    launcher = [TESTS / "mpirun.sh", ranks] if ranks > 1 else []
    return subprocess.run(
        [str(word) for word in (*launcher, PROGRAM, matrix, "b.npy", "x.npy", *words)],
        capture_output=True,
        text=True,
        env=os.environ | LAUNCHER_SETTINGS,
        timeout=HANG_SECONDS,
        check=False,
    )


def banded(rows: int, diagonal: float) -> sparse.csc_matrix:
    """Writes a.mtx and b.npy."""
    random = np.random.default_rng(rows)
    lower = sparse.diags([-random.random(rows - 1), -random.random(rows - 3)], [-1, -3])
    matrix = (lower + lower.T + diagonal * sparse.identity(rows)).tocsc()
    scipy.io.mmwrite("a.mtx", matrix, symmetry="symmetric", precision=17)
    np.save("b.npy", random.standard_normal(rows))
    return matrix


def assert_solved(done: subprocess.CompletedProcess, matrix: sparse.spmatrix) -> None:
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("converged after") == 1
    b, x = np.load("b.npy"), np.load("x.npy")
    assert x.shape == b.shape
    assert np.linalg.norm(b - matrix @ x) <= 1e-10 * np.linalg.norm(b)
    np.testing.assert_allclose(x, spsolve(matrix, b), atol=1e-8)


@pytest.mark.parametrize("ranks", [1, 3])
def test_solves(ranks: int) -> None:
    matrix = banded(3001, 4)
    assert_solved(cg("a.mtx", ranks=ranks), matrix)


def test_solves_with_vectors_larger_than_the_budget() -> None:
    rows = 120_000
    matrix = banded(rows, 8)
    weir("convert", "a.mtx", "-o", "a.h5")
    assert_solved(cg("a.h5", 3), matrix)


def test_a_zero_right_hand_side() -> None:
    matrix = banded(50, 4)
    np.save("b.npy", np.zeros(50, "i4"))
    assert_solved(cg("a.mtx"), matrix)


def test_says_when_it_did_not_converge() -> None:
    banded(3001, 4)
    done = cg("a.mtx", 0, 5)
    assert (done.returncode, Path("x.npy").exists()) == (NOT_CONVERGED, False)
    assert done.stdout.startswith("not converged")


@pytest.mark.parametrize(
    ("diagonal", "b", "words"),
    [
        (-4, np.ones(50), "not positive definite"),
        (4, np.ones(49), "b.npy: the array is a vector of 49, but these vectors have 50 rows"),
        (4, np.full(50, np.nan), "not finite"),
    ],
)
def test_refuses(diagonal: float, b: np.ndarray, words: str) -> None:
    banded(50, diagonal)
    np.save("b.npy", b)
    done = cg("a.mtx")
    assert (done.returncode, Path("x.npy").exists()) == (BAD_INPUT, False)
    assert words in done.stderr
