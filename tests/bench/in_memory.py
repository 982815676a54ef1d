"""Weir against SLEPc and PRIMME, in memory and on equal cores. Prints a Markdown table.

Run it with the Python that install_peers.sh makes.
"""

import json
import os
import sys
from pathlib import Path

import contest
import inputs
from harness import hardware, option_parser, print_table, run_json
from problems import COUNT, PROBLEMS

HERE = Path(__file__).resolve().parent
ON_THIS_HOST = ["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,sm"]

# The fastest settings among those tried, for each problem.
SLEPC_OPTIONS = {
    "laplace": ["-eps_ncv", 24],
    "heisenberg": ["-eps_ncv", 16],
    "shell": ["-eps_ncv", 80],
}
PRIMME_SETTINGS = {
    "laplace": {"method": "PRIMME_DEFAULT_MIN_TIME"},
    "heisenberg": {"method": "PRIMME_DEFAULT_MIN_TIME"},
    "shell": {"method": "PRIMME_DEFAULT_MIN_MATVECS", "ncv": 80},
}


def peers(name: str, matrix: Path, cores: int) -> dict[str, contest.Solver]:
    problem = [matrix, PROBLEMS[name].residual]
    mpirun = [Path(sys.prefix, "bin/mpirun"), *ON_THIS_HOST, "-n", cores]
    slepc = [*mpirun, sys.executable, HERE / "peer_slepc.py", *problem, *SLEPC_OPTIONS[name]]
    settings = json.dumps(PRIMME_SETTINGS[name])
    primme = [sys.executable, HERE / "peer_primme.py", *problem, cores, settings]
    return {
        f"SLEPc, {cores} ranks": lambda: run_json(slepc, blas_threads(1)),
        f"PRIMME, {cores} threads": lambda: run_json(primme, blas_threads(cores)),
    }


def blas_threads(threads: int) -> dict[str, str]:
    # Threads that spin between BLAS calls would take cores from the sparse product.
    counts = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], str(threads))
    return {**counts, "OMP_WAIT_POLICY": "passive"}


def main() -> None:
    parser = option_parser(__doc__)
    contest.add_options(parser)
    parser.add_argument(
        "--cores", type=int, default=len(os.sched_getaffinity(0)), help="for every solver"
    )
    options = parser.parse_args()
    weir, cores = options.weir, options.cores

    rows = []
    for name in options.problems:
        problem = PROBLEMS[name]
        store = inputs.store_file(problem, options.work, weir)
        ours = {
            label: contest.weir_solver(
                weir, problem, store, ["--device", "cpu", "--threads", cores // ranks], ranks
            )
            for label, ranks in ((f"Weir, {cores} threads", 1), (f"Weir, {cores} ranks", cores))
        }
        theirs = peers(name, inputs.scipy_file(problem, options.work), cores)
        rows += contest.compare(problem, ours, theirs, options.repeats)

    print(f"The {COUNT} smallest pairs, {options.repeats} runs each, on {hardware()}.")
    print_table(rows)


if __name__ == "__main__":
    main()
