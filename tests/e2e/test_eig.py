"""Eigenpairs against LAPACK, ARPACK and closed forms."""

from pathlib import Path

import numpy as np
import pytest
import reference
import scipy.sparse as sp
from harness import NOT_CONVERGED, run, weir
from reference import EPSILON, assert_pairs, assert_values, random_symmetric, write_matrix
from scipy.linalg import eigvalsh
from scipy.sparse.csgraph import laplacian

both_methods = pytest.mark.parametrize("method", ["lanczos", "lobpcg"])
every_method = pytest.mark.parametrize("method", ["auto", "lanczos", "lobpcg"])


def solve(matrix: sp.spmatrix, *options: object, ranks: int = 1) -> dict:
    """Also checks the vectors that come with the values."""
    write_matrix("a.mtx", matrix)
    result = weir("eig", "a.mtx", "-o", "pairs.h5", *options, ranks=ranks)
    assert_pairs("pairs.h5", sp.csr_matrix(matrix), result)
    return result


def test_the_defaults_and_the_fields_of_the_result() -> None:
    matrix = reference.laplace(12, 11, 10)
    result = solve(matrix)
    assert_values(result, reference.laplace_spectrum(12, 11, 10)[:6])
    assert np.all(np.array(result["residuals"]) <= 1e-8 * np.array(result["eigenvalues"]))
    assert (result["rows"], result["nonzeros"]) == (1320, matrix.count_nonzero())
    assert (result["device"], result["stats"]["gpu_tasks"]) == ("cpu", 0)
    assert result["method"] in ("lanczos", "lobpcg")
    assert min(result["passes"], result["width"], result["stats"]["cpu_tasks"]) > 0
    assert 0 < result["load_seconds"] + result["solve_seconds"] <= result["stats"]["seconds"]

    stored = weir("info", "pairs.h5", ranks=2)
    assert (stored["kind"], stored["rows"], stored["pairs"]) == ("eigenpairs", 1320, 6)
    for key in ("eigenvalues", "residuals", "pair_converged"):
        assert stored[key] == result[key]


@both_methods
@pytest.mark.parametrize(("which", "ranks"), [("smallest", 1), ("largest", 1), ("smallest", 3)])
def test_both_ends_of_an_indefinite_matrix(method: str, which: str, ranks: int) -> None:
    matrix = random_symmetric(900, seed=ranks)
    spectrum = eigvalsh(matrix.toarray())
    result = solve(matrix, "-k", 9, "--which", which, "--method", method, ranks=ranks)
    assert_values(result, (spectrum if which == "smallest" else spectrum[::-1])[:9])
    assert result["method"] == method


@every_method
@pytest.mark.parametrize("sites", [11, 12])
def test_small_rings(method: str, sites: int) -> None:
    weir("gen", "heisenberg", sites, "-o", "ring.h5")
    result = weir("eig", "ring.h5", "-k", 12, "--method", method)
    assert_values(result, eigvalsh(reference.heisenberg(sites).toarray())[:12])


def test_the_ring_of_22_sites_keeps_its_repeated_values(ring22: Path) -> None:
    assert_values(weir("eig", ring22, "-k", 8), reference.RING22_LOWEST)


@every_method
def test_a_cube_has_triple_and_sextuple_values(method: str) -> None:
    result = solve(reference.laplace(14, 14, 14), "-k", 20, "--method", method)
    assert_values(result, reference.laplace_spectrum(14, 14, 14)[:20])


@every_method
@pytest.mark.parametrize(("copies", "count", "ranks"), [(5, 12, 2), (17, 20, 1), (40, 43, 1)])
def test_more_copies_than_a_block_is_wide(method: str, copies: int, count: int, ranks: int) -> None:
    part = random_symmetric(40, seed=copies)
    result = solve(sp.block_diag([part] * copies), "-k", count, "--method", method, ranks=ranks)
    assert_values(result, np.repeat(eigvalsh(part.toarray()), copies)[:count])


@both_methods
def test_a_block_of_one_vector_still_finds_every_copy(method: str) -> None:
    result = solve(reference.laplace(9, 9, 9), "-k", 8, "--method", method, "--width", 1)
    assert_values(result, reference.laplace_spectrum(9, 9, 9)[:8])
    assert result["width"] == 1


def test_a_chosen_width_and_degree() -> None:
    options = ["--method", "lanczos", "--width", 5, "--degree", 7]
    result = solve(reference.laplace(13, 11, 9), *options)
    assert_values(result, reference.laplace_spectrum(13, 11, 9)[:6])
    assert (result["width"], result["degree"]) == (5, 7)


def paths_laplacian(paths: int, length: int) -> sp.spmatrix:
    """Of a graph of separate paths, each of which gives one zero eigenvalue."""
    edges = sp.diags([1.0, -1.0], [0, 1], shape=(length - 1, length))
    return sp.block_diag([edges.T @ edges] * paths)


AWKWARD = {
    "zero": sp.csr_matrix((300, 300)),
    "identity": sp.identity(700),
    "two values": sp.diags(np.repeat([3.0, -1.0], [696, 4])),
    "rank one": sp.csr_matrix(np.ones((200, 200))),
    "singular": paths_laplacian(5, 120),
    "huge": random_symmetric(600, seed=4) * 1e100,
    "tiny": random_symmetric(600, seed=5) * 1e-100,
    "shifted": random_symmetric(600, seed=6) + 1e4 * sp.identity(600),
}


@both_methods
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_spectra(method: str, name: str) -> None:
    spectrum = eigvalsh(AWKWARD[name].toarray())
    result = solve(AWKWARD[name], "-k", 8, "--method", method)
    assert_values(result, spectrum[:8], floor=1e-13 * abs(spectrum).max())


@pytest.mark.parametrize(("rows", "ranks"), [(1, 1), (2, 5), (7, 1), (50, 2)])
def test_all_pairs_of_a_small_matrix(rows: int, ranks: int) -> None:
    matrix = random_symmetric(rows, seed=rows)
    assert_values(solve(matrix, "-k", rows, ranks=ranks), eigvalsh(matrix.toarray()))


@both_methods
def test_tolerances(method: str) -> None:
    matrix = reference.laplace(20, 19, 18)
    loose = solve(matrix, "--method", method, "--tol", "1e-3")
    tight = solve(matrix, "--method", method, "--tol", "1e-3", "--atol", "1e-11")
    assert np.all(np.array(loose["residuals"]) <= 1e-3 * np.array(loose["eigenvalues"]))
    assert max(tight["residuals"]) <= 1e-11
    assert loose["passes"] < tight["passes"]
    assert max(solve(matrix, "--method", method, "--tol", 0)["residuals"]) <= 1200 * EPSILON


@pytest.mark.parametrize("isa", ["baseline", "avx2"])
def test_narrower_instruction_sets(isa: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("WEIR_ISA", isa)
    assert_values(solve(reference.laplace(13, 11, 9)), reference.laplace_spectrum(13, 11, 9)[:6])


@both_methods
@pytest.mark.parametrize("ranks", [1, 3])
def test_an_unconverged_run_gives_its_best_pairs_marked(method: str, ranks: int) -> None:
    matrix = reference.laplace(3000, 1, 1)
    write_matrix("a.mtx", matrix)
    options = ["--method", method, "--max-passes", 40, "-o", "pairs.h5", "--json"]
    outcome = run("eig", "a.mtx", *options, ranks=ranks)
    result = outcome.result(NOT_CONVERGED)
    assert result["converged"] is False
    assert result["pair_converged"] == [False] * 6
    assert_pairs("pairs.h5", matrix, result)
    assert len(outcome.messages) == 1
    assert "6 of 6 pairs did not converge" in outcome.messages[0]


@both_methods
def test_an_unreachable_tolerance_ends_by_itself(method: str) -> None:
    write_matrix("a.mtx", reference.laplace(10, 9, 8))
    outcome = run("eig", "a.mtx", "--method", method, "--atol", "1e-30", "--json")
    result = outcome.result(NOT_CONVERGED)
    expected = reference.laplace_spectrum(10, 9, 8)[:6]
    np.testing.assert_allclose(result["eigenvalues"], expected, rtol=1e-10)


@pytest.mark.parametrize("penalty", [1e12, 1e16, 1e30])
def test_penalties_on_a_boundary_do_not_hide_the_spectrum(penalty: float) -> None:
    inside = np.pad(np.ones((20, 20)), 1).ravel()
    write_matrix("a.mtx", reference.laplace(22, 22, 1) + sp.diags(penalty * (1 - inside)))
    assert_values(weir("eig", "a.mtx"), reference.laplace_spectrum(20, 20, 1)[:6])


@every_method
@pytest.mark.parametrize(("lone", "tolerance"), [(0.9, 1e-3), (1 - 1e-6, 1e-8)])
def test_a_lone_value_below_very_many_copies(method: str, lone: float, tolerance: float) -> None:
    diagonal = np.ones(50_000)
    diagonal[777] = lone
    write_matrix("a.mtx", sp.diags(diagonal))
    result = weir("eig", "a.mtx", "-k", 1, "--tol", tolerance, "--method", method)
    assert abs(result["eigenvalues"][0] - lone) <= tolerance


@every_method
def test_a_graph_in_very_many_pieces(method: str) -> None:
    ends = np.random.default_rng(5).integers(1000, size=(2, 1000))
    edges = sp.coo_matrix((np.ones(1000), tuple(ends)), shape=(1000, 1000))
    result = solve(laplacian((edges + edges.T).tocsr()), "--method", method)
    assert np.abs(result["eigenvalues"]).max() < 1e-12
