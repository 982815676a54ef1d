"""The command line, help, and the forms in which results are printed."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from harness import BAD_INPUT, FAILED, TESTS, run, snapshot, weir
from reference import laplace, write_matrix

COMMANDS = ["info", "convert", "gen laplace", "gen heisenberg", "eig", "filters", "run"]
STATS = {
    *("seconds", "ranks", "core_seconds", "compute_seconds", "peak_rss_bytes"),
    *("peak_budget_bytes", "peak_gpu_bytes", "disk_read_bytes", "disk_write_bytes"),
    *("spill_bytes", "network_bytes", "gpu_copy_bytes", "cpu_tasks", "gpu_tasks", "plans"),
}


@pytest.mark.parametrize("command", ["", "gen", *COMMANDS])
def test_help_is_everywhere(command: str) -> None:
    outcome = run(*command.split(), "--help")
    assert (outcome.status, outcome.stderr) == (0, "")
    assert outcome.stdout.startswith(f"Usage: weir {command}")
    assert "--memory SIZE" in outcome.stdout
    assert max(len(line) for line in outcome.stdout.splitlines()) <= 80
    assert run("-h", *command.split()).stdout == outcome.stdout


def test_the_manual_has_the_options_of_the_help() -> None:
    manual = (TESTS.parent / "docs" / "commands.md").read_text()
    helps = "".join(run(*command.split(), "--help").stdout for command in COMMANDS)
    in_help = set(re.findall(r"^  (-[-a-z]+)", helps, re.MULTILINE))
    assert set(re.findall(r"^\| `(-[-a-z]+)", manual, re.MULTILINE)) == in_help


def test_version() -> None:
    assert run("--version").stdout == f"weir {weir('info')['version']}\n"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("", "a command is missing"),
        ("gen", "see 'weir gen --help'"),
        ("eigs a.mtx", "did you mean 'eig'"),
        ("gen laplcae", "did you mean 'laplace'"),
        ("solve", "unknown command 'solve'; see 'weir --help'"),
        ("eig", "MATRIX is missing"),
        ("eig a.mtx b.mtx", "'b.mtx' is one argument too many"),
        ("eig a.mtx --mem 1G", "did you mean '--memory'"),
        ("eig a.mtx -tol 1e-3", "did you mean '--tol'"),
        ("eig a.mtx -out b.h5", "did you mean '--output'"),
        ("eig a.mtx --frobnicate=1", "unknown option '--frobnicate'; see 'weir eig --help'"),
        ("info --tol 1e-3", "unknown option '--tol'"),
        ("eig a.mtx -k", "-k needs a value"),
        ("eig a.mtx -o --json", "-o needs a value"),
        ("eig a.mtx --json=yes", "--json takes no value"),
        ("eig a.mtx --which large", "smallest|largest"),
        ("eig a.mtx --width 17", "from 1 to 16"),
        ("eig a.mtx -o pairs.txt", ".h5"),
        ("info --scratch=", "--scratch is empty"),
        ("convert a.mtx", "-o OUT is missing"),
        ("convert a.mtx -o b.mtx.gz", ".mtx for Matrix Market"),
        ("gen laplace 4 4 -o a.h5", "NZ is missing"),
        ("gen laplace 4 -4 4 -o a.h5", "NY: '-4'"),
        ("gen laplace 4 4 4 -o h5", ".h5 for a store"),
    ],
)
def test_bad_usage(line: str, complaint: str) -> None:
    run(*line.split()).refusal(BAD_INPUT, complaint)
    assert snapshot() == {}


@pytest.mark.parametrize(
    ("option", "values"),
    [
        ("-k", ["0", "-1", "1.5", "3x", " 3", "1e2", "2147483648", "9" * 30]),
        ("--atol", ["0", ".", "-1e-8", "nan", "inf", "1e999", "1e-999", "1e", "0x1p-9", "1,5"]),
        (
            "--memory",
            ["0", "-1G", "G", "1X", "1GG", "1 G", "1Gi", "nan", "0x10M", "9e9G", "1e999X"],
        ),
    ],
)
def test_bad_values(option: str, values: list[str]) -> None:
    for value in ["", *values]:
        run("eig", "a.mtx", option, value).refusal(BAD_INPUT, option, f"'{value}'")


@pytest.mark.parametrize("size", ["1.5G", "1.5GiB", "1536m", "1536MB", "1572864K", "1610612736"])
def test_sizes_are_binary(size: str) -> None:
    assert weir("info", "--memory", size)["memory_bytes"] == 3 * 2**29


def test_common_options_go_anywhere_and_the_last_one_counts() -> None:
    result = weir("--threads=3", "--memory", "1G", "info", "--scratch", Path.cwd(), "--memory=64M")
    assert (result["threads"], result["memory_bytes"]) == (3, 2**26)
    assert Path(result["scratch"]) == Path.cwd()


def test_a_double_dash_ends_the_options() -> None:
    write_matrix("-k.mtx", laplace(5, 4, 3))
    assert len(run("eig", "-k2", "--json", "--", "-k.mtx").result()["eigenvalues"]) == 2


def test_the_machine() -> None:
    machine = weir("info", "--device", "cpu")
    assert (machine["ranks"], machine["nodes"], machine["gpu"]) == (1, 1, None)
    assert 1 <= machine["threads"] <= len(os.sched_getaffinity(0))
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert 0 < machine["memory_bytes"] < machine["node_memory_bytes"] <= physical
    assert machine["instruction_set"] in ("baseline", "avx2", "avx512")


@pytest.mark.parametrize("ranks", [1, 2])
def test_asking_for_an_absent_gpu(ranks: int, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    run("info", "--device", "gpu", ranks=ranks).refusal(BAD_INPUT, "GPU")


@pytest.mark.parametrize(
    "line", ["info", "info a.mtx", "convert a.mtx -o b.h5", "gen heisenberg 6 -o b.h5", "eig a.mtx"]
)
def test_every_result_has_the_statistics(line: str) -> None:
    write_matrix("a.mtx", laplace(5, 4, 3))
    stats = weir(*line.split())["stats"]
    assert set(stats) == STATS
    assert min(stats.values()) >= 0
    assert stats["peak_rss_bytes"] > 2**20


def test_the_table_shows_the_values_of_the_json() -> None:
    write_matrix("a.mtx", laplace(5, 4, 3))
    table = run("eig", "a.mtx").stdout
    rows = re.findall(r"^ +\d+ +(\S+) +\S+ +yes$", table, re.MULTILINE)
    np.testing.assert_allclose(np.array(rows, float), weir("eig", "a.mtx")["eigenvalues"], 1e-12)
    assert re.search(r"^rows +60$", table, re.MULTILINE)


def test_any_path_gives_valid_json() -> None:
    name = os.fsdecode(b'\xff"\n\xc3\xa9\xe2\x82.H5')
    shown = '\ufffd"\n\xe9\ufffd\ufffd.H5'
    assert weir("gen", "laplace", 3, 3, 3, "-o", name)["output"] == shown
    assert weir("info", name)["file"] == shown


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
@pytest.mark.parametrize("line", ["--help", "info", "info --json"])
def test_a_result_that_cannot_be_printed_is_a_failure(line: str, redirection: str) -> None:
    shell = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
    run(*line.split(), around_rank=shell).refusal(FAILED, "standard output")


def test_several_ranks_speak_once() -> None:
    assert run("eig", "--help", ranks=3).stdout == run("eig", "--help").stdout
    assert run("--version", ranks=3).stdout == run("--version").stdout
    assert run("info", ranks=3).stdout.count("instruction set") == 1
    run("eig", "--frobnicate", ranks=3).refusal(BAD_INPUT, "--frobnicate")
