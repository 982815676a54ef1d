"""Each failure ends the whole job with one message, and leaves every file as it was."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np
import pytest
import reference
from harness import BAD_INPUT, BINARY, FAILED, Outcome, run, size_named, snapshot, weir
from reference import assert_values, random_symmetric, write_matrix, write_text

one_or_several_ranks = pytest.mark.parametrize("ranks", [1, 3])


def run_in_vain(*words: object, ranks: int = 1, **wrappers: Sequence[object]) -> Outcome:
    """Runs a command that must neither touch the output that is there nor leave anything new."""
    for folder in ("out", "scratch"):
        Path(folder).mkdir(exist_ok=True)
    Path("out/old.h5").write_text("an earlier result")
    before = snapshot()
    outcome = run("--json", "--scratch", "scratch", *words, ranks=ranks, **wrappers)
    assert snapshot() == before, outcome.stderr
    return outcome


SYMMETRIC = "coordinate real symmetric"
GENERAL = "coordinate real general"
BAD_TEXT = {
    "unsymmetric value": (GENERAL, ["2 2 2", "1 2 1.0", "2 1 1.5"], "symmetric"),
    "unsymmetric pattern": (GENERAL, ["2 2 2", "1 1 1.0", "2 1 1.0"], "symmetric"),
    "unsymmetric array": ("array real general", ["2 2", "1", "2", "3", "4"], "symmetric"),
    "nan": (SYMMETRIC, ["2 2 2", "1 1 1.0", "2 2 nan"], "finite"),
    "infinity": (SYMMETRIC, ["2 2 2", "1 1 -inf", "2 2 1.0"], "finite"),
    "overflow": (SYMMETRIC, ["2 2 1", "1 1 1e999"], "finite"),
    "overflow in a sum": (SYMMETRIC, ["2 2 2", "1 1 1e308", "1 1 1e308"], "finite"),
    "too few entries": (SYMMETRIC, ["2 2 3", "1 1 1.0", "2 2 1.0"], "entries"),
    "too many entries": (SYMMETRIC, ["2 2 1", "1 1 1.0", "2 2 1.0"], "entries"),
    "outside": (SYMMETRIC, ["2 2 2", "1 1 1.0", "3 1 1.0"], "line 5"),
    "index zero": (SYMMETRIC, ["2 2 1", "1 0 1.0"], "line 4"),
    "junk": (SYMMETRIC, ["2 2 1", "1 1 1.0x"], "line 4"),
    "not square": (GENERAL, ["2 3 1", "1 1 1.0"], "square"),
    "complex": ("coordinate complex hermitian", ["2 2 1", "1 1 1.0 0.0"], "complex"),
    "no size": (SYMMETRIC, [], "size"),
}


@pytest.mark.parametrize(
    ("name", "ranks"),
    [*((name, 1) for name in BAD_TEXT), ("unsymmetric value", 3), ("nan", 3), ("outside", 2)],
)
def test_bad_text(name: str, ranks: int) -> None:
    form, lines, complaint = BAD_TEXT[name]
    write_text("a.mtx", form, lines)
    for command in (["eig", "-k", 1], ["convert"]):
        outcome = run_in_vain(*command, "a.mtx", "-o", "out/old.h5", ranks=ranks)
        outcome.refusal(BAD_INPUT, "a.mtx", complaint)


@one_or_several_ranks
def test_a_bad_line_far_into_a_file_is_named(ranks: int) -> None:
    lines = [f"{row} {row} 1.5" for row in range(1, 300_001)]
    lines[250_000] = "250001 250001 NaN"
    write_text("a.mtx", SYMMETRIC, ["300000 300000 300000", *lines])
    outcome = run_in_vain("eig", "a.mtx", "-o", "out/new.h5", "--block", "256K", ranks=ranks)
    outcome.refusal(BAD_INPUT, "a.mtx", "line 250004", "finite")


@one_or_several_ranks
@pytest.mark.parametrize("name", ["a.mtx", "a.mtx.gz", "a.h5"])
def test_truncated_files(name: str, ranks: int) -> None:
    write_matrix(name.replace(".h5", ".mtx"), random_symmetric(5000, seed=1))
    if name == "a.h5":
        weir("convert", "a.mtx", "-o", name)
    size = Path(name).stat().st_size
    for length in [size - 40, size // 2, 100, 9, 0] if ranks == 1 else [size // 2]:
        os.truncate(name, length)
        run_in_vain("eig", name, "-o", "out/old.h5", ranks=ranks).refusal(BAD_INPUT, name)


def flip_bit(path: str, offset: int) -> None:
    data = bytearray(Path(path).read_bytes())
    data[offset] ^= 0x10
    Path(path).write_bytes(data)


def dataset_spans(path: str) -> list[range]:
    with h5py.File(path, "r") as store:
        spans = [(data.id.get_offset(), data.nbytes) for data in store.values()]
    return [range(offset, offset + size) for offset, size in spans]


@one_or_several_ranks
def test_a_flipped_bit_in_any_dataset_of_a_store(ranks: int) -> None:
    weir("gen", "laplace", 30, 29, 28, "-o", "a.h5")
    for span in dataset_spans("a.h5"):
        for offset in [span[0], span[len(span) // 2], span[-1]] if ranks == 1 else [span[-1]]:
            flip_bit("a.h5", offset)
            for command in ("eig", "convert"):
                outcome = run_in_vain(command, "a.h5", "-o", "out/old.h5", ranks=ranks)
                outcome.refusal(BAD_INPUT, "a.h5", "damaged")
            flip_bit("a.h5", offset)


@pytest.mark.parametrize(("flips", "ranks"), [(60, 1), (3, 2)])
def test_a_flipped_bit_in_the_metadata_is_refused_or_harmless(flips: int, ranks: int) -> None:
    weir("gen", "laplace", 5, 4, 3, "-o", "a.h5")
    spans = dataset_spans("a.h5")
    used = np.flatnonzero(np.fromfile("a.h5", np.uint8)).tolist()
    metadata = [offset for offset in used if not any(offset in span for span in spans)]
    refusals = 0
    for offset in np.random.default_rng(ranks).choice(metadata, flips, replace=False):
        flip_bit("a.h5", offset)
        outcome = run_in_vain("eig", "a.h5", ranks=ranks)
        if outcome.status == 0:
            assert_values(outcome.result(), reference.laplace_spectrum(5, 4, 3)[:6])
        else:
            outcome.refusal(BAD_INPUT, "a.h5")
            refusals += 1
        flip_bit("a.h5", offset)
    assert refusals > 0


def test_files_of_the_wrong_kind() -> None:
    weir("gen", "laplace", 5, 4, 3, "-o", "a.h5")
    weir("eig", "a.h5", "-o", "pairs.h5")
    run_in_vain("eig", "pairs.h5").refusal(BAD_INPUT, "pairs.h5", "eigenpairs")

    with h5py.File("foreign.h5", "w") as foreign:
        foreign["data"] = np.eye(3)
    Path("noise").write_bytes(np.random.default_rng(1).bytes(5000))
    os.mkfifo("pipe")
    for name in ("foreign.h5", "noise", "pipe", "out", "missing.mtx"):
        for command in ("eig",) if name == "foreign.h5" else ("info", "eig"):
            run_in_vain(command, name).refusal(BAD_INPUT, name)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("eig a.h5 -k 61", "60"),
        ("eig a.h5 -o a.h5", "the matrix itself"),
        ("eig link.h5 -o out/../a.h5", "the matrix itself"),
        ("eig a.h5 -o missing/b.h5", "missing/b.h5"),
        ("eig a.h5 -o folder.h5", "folder.h5"),
        ("eig a.h5 --scratch missing", "missing"),
        ("gen laplace 2000 2000 2000 -o b.h5", "rows"),
        ("gen laplace 2147483647 2147483647 2147483647 -o b.h5", "rows"),
        ("gen heisenberg 1 -o b.h5", "sites"),
        ("gen heisenberg 64 -o b.h5", "sites"),
    ],
)
def test_impossible_requests(line: str, complaint: str) -> None:
    weir("gen", "laplace", 5, 4, 3, "-o", "a.h5")
    Path("link.h5").symlink_to("a.h5")
    Path("folder.h5").mkdir()
    run_in_vain(*line.split()).refusal(BAD_INPUT, complaint)


@one_or_several_ranks
@pytest.mark.parametrize("line", ["eig a.mtx", "eig a.h5", "convert a.mtx", "gen heisenberg 12"])
def test_a_budget_too_small_names_one_that_works(line: str, ranks: int) -> None:
    write_matrix("a.mtx", random_symmetric(600, seed=1))
    weir("convert", "a.mtx", "-o", "a.h5")
    words = [*line.split(), "-o", "out/old.h5"]
    message = run_in_vain(*words, "--memory", "10K", ranks=ranks).refusal(BAD_INPUT, "--memory")
    weir(*words, "--memory", size_named(message), ranks=ranks)


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing(number: signal.Signals) -> None:
    weir("gen", "laplace", 500_000, 1, 1, "-o", "a.h5")
    Path("out").mkdir()
    command = ["env", "--default-signal", BINARY, "eig", "a.h5", "-o", "out/pairs.h5"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not any(Path("out").iterdir()):
            time.sleep(0.01)
        time.sleep(0.1)
        process.send_signal(number)
    assert process.returncode == -number
    assert snapshot(Path("out")) == {}


# Each job writes far more than the limit below to the folder named first.
DISK_FILLERS = {
    "store": ("out", "gen laplace 150 150 100 -o out/old.h5"),
    "text": ("out", "gen laplace 100 100 50 -o out/new.mtx"),
    "eigenpairs": ("out", "eig a.h5 -k 8 --max-passes 10 -o out/old.h5"),
    "scratch": (
        "scratch",
        "eig a.h5 -k 8 --memory 12M --method lanczos --width 8 --degree 2 -o out/old.h5",
    ),
}
DISK_BYTES = 6 * 2**20  # leaves room for MPI's shared-memory files under a file-size limit

# Runs a command with a small file system in place of a folder, and copies back what it leaves.
ON_SMALL_DISK = """
folder=$1 bytes=$2 copy=$(mktemp -d) && shift 2
cp -a "$folder/." "$copy" && mount -t tmpfs -o "size=$bytes" none "$folder" || exit 99
cp -a "$copy/." "$folder" && rm -r "$copy"
"$@"
status=$?
cp -a "$folder" "$copy" && umount "$folder" && rm -r "$folder" && mv "$copy" "$folder" || exit 99
exit $status
"""


@one_or_several_ranks
@pytest.mark.parametrize("job", DISK_FILLERS)
def test_a_full_disk(job: str, ranks: int) -> None:
    trial = ["unshare", "-m", "mount", "-t", "tmpfs", "none", "."]
    if subprocess.run(trial, capture_output=True, check=False).returncode != 0:
        pytest.skip("mounting a file system is not permitted")
    folder, line = DISK_FILLERS[job]
    weir("gen", "laplace", 70, 60, 50, "-o", "a.h5")
    wrapper = ["unshare", "-m", "sh", "-c", ON_SMALL_DISK, "sh", folder, DISK_BYTES]
    outcome = run_in_vain(*line.split(), ranks=ranks, around_job=wrapper)
    outcome.refusal(FAILED, folder, "no space left")


@one_or_several_ranks
@pytest.mark.parametrize("job", DISK_FILLERS)
def test_a_file_size_limit(job: str, ranks: int) -> None:
    folder, line = DISK_FILLERS[job]
    weir("gen", "laplace", 70, 60, 50, "-o", "a.h5")
    wrapper = ["prlimit", f"--fsize={DISK_BYTES}"]
    outcome = run_in_vain(*line.split(), ranks=ranks, around_rank=wrapper)
    outcome.refusal(FAILED, folder, "too large")
