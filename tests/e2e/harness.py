"""Runs the weir command as a user does, alone or under mpirun, and judges how it ended."""

import json
import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
BINARY = Path(os.environ.get("WEIR_BINARY", TESTS.parent / "build" / "weir")).resolve()
DATA = Path(os.environ["WEIR_TEST_DATA"]).resolve() if os.environ.get("WEIR_TEST_DATA") else None

FAILED, BAD_INPUT, NOT_CONVERGED = 1, 2, 3
HANG_SECONDS = 300
PROGRESS_LINE = re.compile(r"\[\d+:\d\d:\d\d\] ")  # any run has some on a slow enough machine

# Unbound ranks draw no advice about idle cores, and mpirun need not linger after a failure.
LAUNCHER_SETTINGS = {
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    ranks: int

    @property
    def messages(self) -> list[str]:
        """What Weir said on standard error. mpirun adds text of its own to a failure."""
        lines = [line for line in self.stderr.splitlines() if not PROGRESS_LINE.match(line)]
        return lines if self.ranks == 1 else [line for line in lines if "weir: " in line]

    def result(self, status: int = 0) -> dict:
        assert self.status == status, self.stderr
        return json.loads(self.stdout, parse_constant=pytest.fail)

    def refusal(self, status: int, *words: str) -> str:
        """Checks for that status, no result, and one message that has all the words."""
        assert self.status == status, self.stderr
        assert self.stdout == ""
        assert len(self.messages) == 1, self.stderr
        message = self.messages[0]
        assert message.startswith("weir: ")
        for word in words:
            assert word.lower() in message.lower()
        return message


def run(
    *words: object,
    ranks: int = 1,
    around_rank: Sequence[object] = (),
    around_job: Sequence[object] = (),
) -> Outcome:
    """One rank runs without a launcher. `around_*` are commands that start each rank, or all."""
    launcher = [TESTS / "mpirun.sh", ranks] if ranks > 1 else []
    command = [str(word) for word in (*around_job, *launcher, *around_rank, BINARY, *words)]
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | LAUNCHER_SETTINGS,
        encoding="utf-8",
        errors="surrogateescape",
    ) as process:
        try:
            stdout, stderr = process.communicate(timeout=HANG_SECONDS)
        except subprocess.TimeoutExpired:
            process.terminate()  # unlike a kill, this lets mpirun end its ranks
            pytest.fail(f"hung: {' '.join(command)}")
    return Outcome(process.returncode, stdout, stderr, ranks)


def weir(*words: object, ranks: int = 1) -> dict:
    """The JSON result of a command that must succeed."""
    result = run(*words, "--json", ranks=ranks).result()
    assert result["stats"]["ranks"] == ranks
    return result


def size_in_bytes(size: str) -> float:
    unit = size.lstrip("0123456789.")
    return float(size.removesuffix(unit)) * 1024 ** ["", "K", "M", "G"].index(unit)


def size_named(message: str) -> str:
    """The budget that a refusal tells the user to give."""
    match = re.search(r"--memory ([0-9.]+[KMG]?) would do", message)
    assert match, message
    return match[1]


def weir_within(budget: str, *words: object, ranks: int = 1) -> dict:
    """Runs in that budget or, if it is refused, in the one named, and checks that it was kept."""
    outcome = run(*words, "--memory", budget, "--json", ranks=ranks)
    if outcome.status == BAD_INPUT:
        budget = size_named(outcome.refusal(BAD_INPUT))
        outcome = run(*words, "--memory", budget, "--json", ranks=ranks)
    result = outcome.result()
    assert 0 < result["stats"]["peak_budget_bytes"] <= size_in_bytes(budget)
    return result


def snapshot(folder: Path = Path()) -> dict[Path, bytes | None]:
    """Everything under a folder, hidden files too."""
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def data_file(name: str) -> Path:
    if DATA is None:
        pytest.skip("WEIR_TEST_DATA is not set")
    return DATA / "matrices" / name
