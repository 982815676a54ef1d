"""Usage: mpirun -n RANKS python peer_slepc.py MATRIX.npz RESIDUAL [PETSC OPTIONS]

Solves with SLEPc's Krylov-Schur and prints the result as JSON.
"""

import json
import sys
import time

import scipy.sparse as sp
from petsc4py import PETSc
from problems import COUNT
from slepc4py import SLEPc


def distribute(path: str) -> PETSc.Mat:
    whole = sp.load_npz(path)
    first, end = PETSc.Vec().createMPI(whole.shape[0]).getOwnershipRange()
    mine = whole[first:end]
    return PETSc.Mat().createAIJ(whole.shape, csr=(mine.indptr, mine.indices, mine.data))


def main() -> None:
    PETSc.Options().insertString(" ".join(sys.argv[3:]))
    matrix = distribute(sys.argv[1])
    solver = SLEPc.EPS().create()
    solver.setOperators(matrix)
    solver.setProblemType(SLEPc.EPS.ProblemType.HEP)
    solver.setType(SLEPc.EPS.Type.KRYLOVSCHUR)
    solver.setWhichEigenpairs(SLEPc.EPS.Which.SMALLEST_REAL)
    solver.setDimensions(nev=COUNT)
    solver.setConvergenceTest(SLEPc.EPS.Conv.ABS)
    solver.setTolerances(tol=float(sys.argv[2]))
    solver.setFromOptions()

    PETSc.COMM_WORLD.barrier()
    start = time.perf_counter()
    solver.solve()
    seconds = time.perf_counter() - start

    result = {
        "solve_seconds": seconds,
        "eigenvalues": [solver.getEigenvalue(i).real for i in range(COUNT)],
        "residuals": [solver.computeError(i, SLEPc.EPS.ErrorType.ABSOLUTE) for i in range(COUNT)],
    }
    PETSc.Sys.Print(json.dumps(result))


if __name__ == "__main__":
    main()
