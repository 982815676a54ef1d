"""What the benchmarks share: their options, running a program, and printing tables."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]

Command = Sequence[object]
Result = dict[str, Any]


def run_json(command: Command, environment: Mapping[str, str] | None = None) -> Result:
    """Runs a program that prints one JSON object. Ends the benchmark if it fails."""
    words = [str(word) for word in command]
    settings = {**os.environ, **(environment or {})}
    done = subprocess.run(words, stdout=subprocess.PIPE, env=settings, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)}: exit status {done.returncode}")
    return json.loads(done.stdout)


@dataclass(frozen=True)
class Weir:
    program: Path

    def run(self, arguments: Command, ranks: int = 1) -> Result:
        launcher = [ROOT / "tests/mpirun.sh", ranks] if ranks > 1 else []
        return run_json([*launcher, self.program, *arguments, "--json"])


def option_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "--weir",
        type=lambda path: Weir(Path(path).resolve()),
        default=str(ROOT / "build/weir"),
        help="the program to measure",
    )
    parser.add_argument(
        "--work", type=Path, default="/var/tmp/weir-bench", help="where inputs are kept, on a disk"
    )
    return parser


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = len(os.sched_getaffinity(0))
    return f"{next(models, os.uname().machine)}, {cores} cores, {memory:.0f} GiB of memory"


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    """Prints Markdown, with the keys of the first row as headings."""
    headings = list(rows[0])
    lines = [headings, ["---"] * len(headings), *([row[key] for key in headings] for row in rows)]
    print()
    for line in lines:
        print("| " + " | ".join(map(str, line)) + " |", flush=True)
