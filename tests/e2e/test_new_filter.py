"""What `weir new-filter` writes and refuses. test_install.py builds its project."""

from pathlib import Path

import pytest
from harness import BAD_INPUT, FAILED, run, snapshot, weir


@pytest.mark.parametrize("ranks", [1, 3])
def test_path_names_the_folder(ranks: int) -> None:
    Path("my work").mkdir()
    assert weir("new-filter", "my work/de-spike/", ranks=ranks)["name"] == "de-spike"
    files = {path.name: path.read_text() for path in Path("my work/de-spike").iterdir()}
    assert {"CMakeLists.txt", "de-spike.c", "de-spike.cu", "graph.yaml"} <= files.keys()
    assert '.name = "de-spike"' in files["de-spike.c"]
    assert not any("@" in text for name, text in files.items() if name != "CMakeLists.txt")


@pytest.mark.parametrize("name", ["3d", "a b", 'a"b', "a;b", "é", "..", "/", "x" * 61])
def test_bad_name(name: str) -> None:
    run("new-filter", name).refusal(BAD_INPUT, "cannot name a filter", "letter")
    assert not snapshot()


def test_stock_name_and_missing_parent() -> None:
    run("new-filter", "read").refusal(BAD_INPUT, "'read'", "stock filter")
    run("new-filter", "absent/mine").refusal(BAD_INPUT, "absent/mine", "no such file")
    assert not snapshot()


def test_nothing_is_overwritten() -> None:
    weir("new-filter", "mine")
    Path("mine/mine.c").write_text("a day's work")
    Path("file").write_text("another")
    before = snapshot()
    run("new-filter", "mine", ranks=3).refusal(BAD_INPUT, "mine", "exists already")
    run("new-filter", "file").refusal(BAD_INPUT, "file", "exists already")
    assert snapshot() == before


def test_failed_write_leaves_nothing() -> None:
    outcome = run("new-filter", "mine", around_rank=["prlimit", "--fsize=2000"])
    outcome.refusal(FAILED, "mine/", "too large")
    assert not snapshot()
