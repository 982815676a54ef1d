"""The eigenproblems that Weir and its peers are compared on, with their known lowest values."""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

COUNT = 8  # the eigenpairs wanted from every problem


def kronecker_sum(slow: sp.spmatrix, fast: sp.spmatrix) -> sp.csr_matrix:
    return sp.kronsum(fast, slow, format="csr")


def lowest_sums(*spectra: np.ndarray) -> np.ndarray:
    """The lowest eigenvalues of a Kronecker sum of matrices with these spectra."""
    sums = functools.reduce(np.add.outer, (np.sort(values)[:COUNT] for values in spectra))
    return np.sort(sums, axis=None)[:COUNT]


def laplace(*grid: int) -> sp.csr_matrix:
    """The Dirichlet Laplacian. The first axis varies fastest."""
    axes = [2 * sp.eye(points) - sp.eye(points, k=1) - sp.eye(points, k=-1) for points in grid]
    return functools.reduce(kronecker_sum, reversed(axes))


def laplace_values(*grid: int) -> np.ndarray:
    angles = (np.arange(1, points + 1) * np.pi / (points + 1) for points in grid)
    return lowest_sums(*(2 - 2 * np.cos(angle) for angle in angles))


def bit_counts(bits: int) -> np.ndarray:
    """How many bits are set, for every word of this width."""
    counts = np.zeros(1, dtype=np.int8)
    for _ in range(bits):
        counts = np.concatenate([counts, counts + 1])
    return counts


def sector(bits: int, occupied: int) -> tuple[np.ndarray, np.ndarray]:
    """The words with `occupied` bits set, ascending, and a table from a word to its place."""
    member = bit_counts(bits) == occupied
    return np.flatnonzero(member), np.cumsum(member, dtype=np.int32) - 1


def from_even_rows(columns: np.ndarray, values: np.ndarray, width: int) -> sp.csr_matrix:
    """Row i holds values[i] at columns[i]. Repeats add up, and zeros are dropped."""
    starts = np.arange(len(values) + 1) * values[0].size
    matrix = sp.csr_matrix((values.ravel(), columns.ravel(), starts), shape=(len(values), width))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def heisenberg(sites: int) -> sp.csr_matrix:
    """The spin-1/2 ring with half the spins up. A bond is half the swap of its spins, less 1/4."""
    states, place = sector(sites, sites // 2)
    columns = [place[states]]
    for left in range(sites):
        right = (left + 1) % sites
        differ = ((states >> left) ^ (states >> right)) & 1
        columns.append(place[states ^ (differ << left) ^ (differ << right)])
    values = np.tile([-sites / 4] + [0.5] * sites, (len(states), 1))
    return from_even_rows(np.stack(columns, axis=1), values, len(states))


def shell(orbitals: int, particles: int) -> sp.csr_matrix:
    """Fermions on levels 0.5 apart, with a seeded random force that moves any pair anywhere."""
    states, place = sector(orbitals, particles)
    counts = bit_counts(orbitals)
    low, high = 1 << np.array(list(itertools.combinations(range(orbitals), 2))).T
    pairs, inside = low | high, high - 2 * low
    noise = np.random.default_rng(1).normal(scale=0.1, size=(len(pairs), len(pairs)))
    force = (noise + noise.T) / np.sqrt(2)

    def pairs_within(words: np.ndarray) -> np.ndarray:
        fits = (words[..., None] & pairs) == pairs
        return np.nonzero(fits)[-1].reshape(*words.shape, -1)

    def rows(some: np.ndarray) -> sp.csr_matrix:
        taken = pairs_within(some)
        rest = some[:, None] ^ pairs[taken]
        given = pairs_within(~rest)
        taken, rest = taken[..., None], rest[..., None]
        passed = counts[rest & (inside[taken] ^ inside[given])]
        values = np.where(passed & 1, -1, 1) * force[taken, given]
        return from_even_rows(place[rest | pairs[given]], values, len(states))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        moves = sp.vstack(list(pool.map(rows, np.array_split(states, len(states) // 256 + 1))))
    levels = np.arange(orbitals)
    return (moves + sp.diags(((states[:, None] >> levels) & 1) @ (0.5 * levels))).tocsr()


@dataclass(frozen=True)
class Problem:
    build: Callable[..., sp.csr_matrix]
    sizes: tuple[int, ...]
    residual: float  # the largest |Ax - value x| that counts as converged
    values: np.ndarray
    generated: bool  # whether `weir gen` makes it

    @property
    def words(self) -> list[str]:
        return [self.build.__name__, *map(str, self.sizes)]

    @property
    def name(self) -> str:
        return "-".join(self.words)


# These two have no closed form. The values are PRIMME's, and SLEPc finds each of them too.
HEISENBERG_22 = np.repeat(
    [-9.7868806518, -9.5881072406, -9.4710901522, -9.3348347583, -9.1598987620, -9.0252704599],
    [1, 1, 1, 2, 2, 1],
)
SHELL_20_7 = np.array(
    [
        7.288276096,
        8.080589748,
        8.232457394,
        8.550719765,
        8.612470465,
        8.754234866,
        8.939129513,
        9.066340335,
    ]
)

PROBLEMS = {
    "laplace": Problem(laplace, (100, 90, 80), 1.2e-7, laplace_values(100, 90, 80), True),
    "heisenberg": Problem(heisenberg, (22,), 1e-7, HEISENBERG_22, True),
    "shell": Problem(shell, (20, 7), 5e-7, SHELL_20_7, False),
}
