"""The same answers on a GPU."""

from pathlib import Path

import pytest
import reference
from harness import weir
from reference import PUBLISHED_MATRICES, assert_pairs, assert_values, published

pytestmark = pytest.mark.gpu


def solve(*words: object, ranks: int = 1) -> dict:
    result = weir("eig", *words, "--device", "gpu", ranks=ranks)
    assert result["device"] == "gpu"
    assert result["stats"]["gpu_tasks"] > 0
    return result


@pytest.mark.parametrize("name", PUBLISHED_MATRICES)
@pytest.mark.parametrize(
    ("options", "ranks"),
    [("--method lanczos", 1), ("--method lobpcg", 1), ("--gpu-memory 16M", 1), ("", 2)],
)
def test_published_values(name: str, options: str, ranks: int) -> None:
    words, expected = published(name)
    assert_values(solve(*words, *options.split(), ranks=ranks), expected)


@pytest.mark.parametrize("method", ["lanczos", "lobpcg"])
@pytest.mark.parametrize("ranks", [1, 3])
def test_vectors_and_repeated_values(method: str, ranks: int) -> None:
    weir("gen", "laplace", 42, 42, 42, "-o", "a.h5")
    result = solve("a.h5", "-k", 17, "--method", method, "-o", "pairs.h5", ranks=ranks)
    assert_values(result, reference.laplace_spectrum(42, 42, 42)[:17])
    assert_pairs("pairs.h5", reference.laplace(42, 42, 42), result)


def test_the_ring_of_22_sites(ring22: Path) -> None:
    assert_values(solve(ring22, "-k", 8), reference.RING22_LOWEST)


@pytest.mark.parametrize(("options", "ranks"), [("", 1), ("--memory 96M", 2)])
def test_a_device_budget_smaller_than_the_matrix(ring22: Path, options: str, ranks: int) -> None:
    budget = weir("info", ring22)["stored_bytes"] * 3 // 4
    result = solve(ring22, "-k", 8, "--gpu-memory", budget, *options.split(), ranks=ranks)
    assert_values(result, reference.RING22_LOWEST)
    assert 0 < result["stats"]["peak_gpu_bytes"] <= budget


def test_the_cpu_can_be_insisted_on(ring22: Path) -> None:
    result = weir("eig", ring22, "-k", 1, "--device", "cpu")
    assert_values(result, reference.RING22_LOWEST[:1])
    assert (result["device"], result["stats"]["gpu_tasks"]) == ("cpu", 0)
