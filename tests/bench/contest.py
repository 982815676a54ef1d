"""Runs Weir and its peers in turn on one problem, checks each answer and compares the times."""

import argparse
import statistics
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from harness import Command, Result, Weir, progress
from problems import COUNT, PROBLEMS, Problem

# Solves once. The result has eigenvalues, residuals, solve_seconds and, for Weir, load_seconds.
Solver = Callable[[], Result]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS), help="which to solve"
    )
    parser.add_argument("--repeats", type=int, default=3, help="runs of each solver")


def weir_solver(weir: Weir, problem: Problem, store: Path, options: Command, ranks: int) -> Solver:
    arguments = ["eig", store, "-k", COUNT, "--atol", problem.residual, *options]
    return lambda: weir.run(arguments, ranks)


def verdict(problem: Problem, runs: list[Result]) -> str:
    """A value is within its residual of a true one, so a larger error means that one was missed."""
    values = np.sort([run["eigenvalues"] for run in runs])
    missed = np.count_nonzero(~(np.abs(values - problem.values) <= problem.residual).all(axis=1))
    if missed:
        return f"**wrong** in {missed} of {len(runs)}"
    # Solvers stop on an estimate of the residual, which rounding moves a little.
    if not np.max([run["residuals"] for run in runs]) <= 1.1 * problem.residual:
        return "**residual too large**"
    return "right"


def compare(
    problem: Problem, ours: Mapping[str, Solver], peers: Mapping[str, Solver], repeats: int
) -> list[dict[str, object]]:
    """One table row for each solver. The ratio is to the fastest peer, right or wrong."""
    solvers = {**ours, **peers}
    runs: dict[str, list[Result]] = {name: [] for name in solvers}
    for _ in range(repeats):
        for name, solve in solvers.items():
            runs[name].append(solve())
            progress(f"{problem.name}: {name}: {runs[name][-1]['solve_seconds']:.3f} s")

    def median(name: str, key: str) -> float:
        return statistics.median(run[key] for run in runs[name])

    fastest_peer = min(median(name, "solve_seconds") for name in peers)

    def row(name: str) -> dict[str, object]:
        times = [run["solve_seconds"] for run in runs[name]]
        return {
            "problem": f"`{' '.join(problem.words)}`",
            "solver": name,
            "solve, median (s)": f"{statistics.median(times):.3g}",
            "range (s)": f"{min(times):.3g} to {max(times):.3g}",
            "load (s)": f"{median(name, 'load_seconds'):.3g}" if name in ours else "",
            "fastest peer / this": f"{fastest_peer / statistics.median(times):.2f}",
            "residual": f"{np.max([run['residuals'] for run in runs[name]]):.1e}",
            "answer": verdict(problem, runs[name]),
        }

    return [row(name) for name in solvers]
