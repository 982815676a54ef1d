"""Weir against CuPy's eigsh on one GPU, at the same residual. Prints a Markdown table.

Needs NumPy, SciPy and CuPy. Both solvers are timed warm, with the matrix already loaded.
"""

import time
from pathlib import Path

import contest
import cupy
import cupyx.scipy.sparse
import inputs
import scipy.sparse as sp
from cupyx.scipy.sparse.linalg import eigsh
from harness import Result, hardware, option_parser, print_table
from problems import COUNT, PROBLEMS, Problem


def cupy_solver(problem: Problem, path: Path) -> contest.Solver:
    matrix = cupyx.scipy.sparse.csr_matrix(sp.load_npz(path))

    def solve() -> Result:
        cupy.cuda.runtime.deviceSynchronize()
        start = time.perf_counter()
        values, vectors = eigsh(matrix, k=COUNT, which="SA", tol=problem.residual)
        cupy.cuda.runtime.deviceSynchronize()
        seconds = time.perf_counter() - start

        residuals = cupy.linalg.norm(matrix @ vectors - vectors * values, axis=0)
        return {
            "solve_seconds": seconds,
            "eigenvalues": values.tolist(),
            "residuals": residuals.tolist(),
        }

    solve()  # compiles CuPy's kernels and fills its memory pool
    return solve


def main() -> None:
    parser = option_parser(__doc__)
    contest.add_options(parser)
    options = parser.parse_args()
    card = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    print(f"The {COUNT} smallest pairs, {options.repeats} runs each, on {card} with {hardware()}.")

    # A table for each problem, so that a run cut short keeps what it has measured.
    for name in options.problems:
        problem = PROBLEMS[name]
        store = inputs.store_file(problem, options.work, options.weir)
        weir = contest.weir_solver(options.weir, problem, store, ["--device", "gpu"], ranks=1)
        peer = cupy_solver(problem, inputs.scipy_file(problem, options.work))
        peers = {f"CuPy {cupy.__version__}": peer}
        print_table(contest.compare(problem, {"Weir": weir}, peers, options.repeats))


if __name__ == "__main__":
    main()
