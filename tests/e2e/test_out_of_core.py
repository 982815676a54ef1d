"""Budgets, blocks and workers change the speed, never the answer."""

from pathlib import Path

import numpy as np
import pytest
import reference
import scipy.sparse as sp
from harness import snapshot, weir, weir_within
from reference import assert_pairs, assert_values, published, write_matrix
from scipy.sparse.linalg import eigsh

GRID = (32, 30, 27)


# The smallest matrices spill only near the least budget that Weir accepts.
@pytest.mark.parametrize(
    ("name", "budget", "ranks"),
    [
        ("SiH4.mtx", "3M", 1),
        ("SiH4.mtx", "1M", 3),
        ("ELSES_MATRIX_VCNT400std_A.mtx", "300K", 1),
        ("494_bus.mtx", "1K", 1),
        ("1138_bus.mtx.gz", "300K", 1),
        ("Journals.mtx", "1K", 1),
        ("ca-GrQc.mtx", "600K", 1),
        ("ca-GrQc.mtx", "400K", 2),
    ],
)
def test_published_values_while_spilling(name: str, budget: str, ranks: int) -> None:
    words, expected = published(name)
    result = weir_within(budget, "eig", *words, ranks=ranks)
    assert_values(result, expected)
    assert result["stats"]["spill_bytes"] > 0


@pytest.mark.parametrize(
    ("method", "budget", "ranks"),
    [("lanczos", "3M", 1), ("lobpcg", "2M", 1), ("auto", "2M", 2), ("auto", "1M", 5)],
)
def test_vectors_that_spill(method: str, budget: str, ranks: int) -> None:
    weir("gen", "laplace", *GRID, "-o", "a.h5")
    Path("scratch").mkdir()
    options = ["-k", 4, "--method", method, "--scratch", "scratch", "-o", "pairs.h5"]
    result = weir_within(budget, "eig", "a.h5", *options, ranks=ranks)
    assert_values(result, reference.laplace_spectrum(*GRID)[:4])
    assert_pairs("pairs.h5", reference.laplace(*GRID), result)
    assert result["stats"]["spill_bytes"] > 0
    assert (result["stats"]["network_bytes"] > 0) == (ranks > 1)
    assert snapshot(Path("scratch")) == {}


def test_the_ring_of_22_sites_spilling_on_two_ranks(ring22: Path) -> None:
    result = weir_within("96M", "eig", ring22, "-k", 8, ranks=2)
    assert_values(result, reference.RING22_LOWEST)
    assert result["stats"]["spill_bytes"] > 0


@pytest.mark.parametrize("options", ["--block 64K --threads 4", "--block 1G --threads 1"])
def test_chosen_blocks_and_workers(options: str) -> None:
    weir("gen", "laplace", 30, 29, 28, "-o", "a.h5", *options.split())
    result = weir("eig", "a.h5", *options.split(), ranks=2)
    assert_values(result, reference.laplace_spectrum(30, 29, 28)[:6])


@pytest.mark.parametrize("ranks", [1, 3])
def test_entries_scattered_over_many_panels(ranks: int) -> None:
    rows, entries = 1_500_000, 60_000
    ends = np.random.default_rng(ranks).integers(rows, size=(2, entries))
    ends[0, :900] = np.repeat([5, 700_000, rows - 1], [400, 300, 200])  # three hubs
    edges = sp.coo_matrix((np.ones(entries), tuple(ends)), shape=(rows, rows))
    matrix = (edges + edges.T).tocsr()
    write_matrix("a.mtx", matrix)
    options = ["-k", 3, "--which", "largest", "--width", 2, "--block", "1M"]
    result = weir_within("160M", "eig", "a.mtx", *options, ranks=ranks)
    used = np.unique(ends)
    assert_values(result, eigsh(matrix[used][:, used], 3, which="LA")[0][::-1])
    assert result["stats"]["cpu_tasks"] < 23 * 23 * result["passes"]
