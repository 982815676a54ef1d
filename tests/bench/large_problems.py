"""Two problems for a small budget: one with a large matrix, and one with large eigenvectors.

Each is a Kronecker sum, so its eigenvalues are the sums of those of two small factors. One factor
has a single value far below its others, and the second has COUNT. Their sums stand well apart from
the rest of the spectrum, so a solve takes few passes.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import inputs
import numpy as np
import scipy.linalg
import scipy.sparse as sp
from problems import COUNT, lowest_sums

SLOW_OUTLIERS = np.array([-20.0])
FAST_OUTLIERS = -20.0 - np.arange(COUNT)


@dataclass(frozen=True)
class Factor:
    matrix: sp.csr_matrix
    spectrum: np.ndarray


@dataclass(frozen=True)
class KroneckerSum:
    kind: str
    slow: Factor
    fast: Factor

    @property
    def rows(self) -> int:
        return self.slow.matrix.shape[0] * self.fast.matrix.shape[0]

    @property
    def values(self) -> np.ndarray:
        return lowest_sums(self.slow.spectrum, self.fast.spectrum)

    def bands(self) -> Iterator[sp.spmatrix]:
        slow, fast = self.slow.matrix, self.fast.matrix
        slow_eye, fast_eye = (sp.eye(factor.shape[0], format="csr") for factor in (slow, fast))
        step = inputs.BAND_ENTRIES // (slow[0].nnz * fast.shape[0] + fast.nnz) + 1
        for first in range(0, slow.shape[0], step):
            some = slice(first, first + step)
            yield sp.kron(slow[some], fast_eye, "csr") + sp.kron(slow_eye[some], fast, "csr")

    def market_file(self, work: Path) -> Path:
        path = work / f"{self.kind}-{self.rows}.mtx"
        return inputs.cached(path, lambda new: inputs.write_market(new, self.rows, self.bands()))


def dense_factor(size: int, outliers: np.ndarray) -> Factor:
    """A chosen spectrum, turned by a random reflection so that no entry is zero."""
    random = np.random.default_rng(size)
    spectrum = np.concatenate([outliers, random.uniform(-1, 1, size - len(outliers))])
    normal = random.normal(size=size)
    normal /= np.linalg.norm(normal)
    update = np.outer(normal, 2 * normal * (spectrum - spectrum @ normal**2))
    return Factor(sp.csr_matrix(np.diag(spectrum) - (update + update.T)), spectrum)


def chain_factor(size: int, outliers: np.ndarray) -> Factor:
    """A chain of sites with deep wells spread along it."""
    diagonal = np.random.default_rng(size).uniform(-1, 1, size)
    diagonal[np.linspace(0, size, len(outliers) + 2, dtype=int)[1:-1]] = outliers
    hops = -np.ones(size - 1)
    matrix = sp.diags([hops, diagonal, hops], [-1, 0, 1], format="csr")
    return Factor(matrix, scipy.linalg.eigvalsh_tridiagonal(diagonal, hops))


def large_matrix(scale: float) -> KroneckerSum:
    """At scale 1: 105,600 rows of 4,423 doubles, which is over 4 GiB at 10 bytes an entry."""
    slow = dense_factor(math.ceil(4400 * math.sqrt(scale)), SLOW_OUTLIERS)
    return KroneckerSum("large-matrix", slow, dense_factor(24, FAST_OUTLIERS))


def large_vectors(scale: float) -> KroneckerSum:
    """At scale 1: 2^24 rows of 5 entries, so that the eigenvectors take 1 GiB."""
    side = math.ceil(4096 * math.sqrt(scale))
    factors = (chain_factor(side, outliers) for outliers in (SLOW_OUTLIERS, FAST_OUTLIERS))
    return KroneckerSum("large-vectors", *factors)
