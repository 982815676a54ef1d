"""Usage: python peer_primme.py MATRIX.npz RESIDUAL THREADS SETTINGS

Solves with PRIMME and prints the result as JSON. SETTINGS is a JSON object of eigsh's arguments.
"""

import itertools
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import primme
import scipy.sparse as sp
from problems import COUNT
from scipy.sparse.linalg import LinearOperator


def threaded(matrix: sp.csr_matrix, threads: int) -> LinearOperator:
    """PRIMME leaves the product to its caller, and SciPy's own uses one core."""
    cuts = np.linspace(0, matrix.shape[0], threads + 1, dtype=int)
    bands = [matrix[first:end] for first, end in itertools.pairwise(cuts)]
    pool = ThreadPoolExecutor(threads)

    def multiply(vectors: np.ndarray) -> np.ndarray:
        return np.concatenate(list(pool.map(lambda band: band @ vectors, bands)))

    return LinearOperator(matrix.shape, matvec=multiply, matmat=multiply, dtype=matrix.dtype)


def main() -> None:
    path, residual, threads, settings = sys.argv[1:]
    matrix = sp.load_npz(path)
    operator = threaded(matrix, int(threads)) if int(threads) > 1 else matrix

    start = time.perf_counter()
    # PRIMME scales its tolerance by the norm, so a norm of 1 makes it absolute.
    values, vectors = primme.eigsh(
        operator, COUNT, which="SA", tol=float(residual), aNorm=1.0, **json.loads(settings)
    )
    seconds = time.perf_counter() - start

    residuals = np.linalg.norm(matrix @ vectors - vectors * values, axis=0)
    result = {"solve_seconds": seconds, "eigenvalues": list(values), "residuals": list(residuals)}
    print(json.dumps(result))


if __name__ == "__main__":
    main()
