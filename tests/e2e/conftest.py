"""Every test runs in an empty folder of its own, and one that needs a GPU only if there is one."""

from collections.abc import Iterator
from pathlib import Path
from shutil import rmtree

import pytest

pytest.register_assert_rewrite("arrays", "harness", "reference")

from harness import weir  # noqa: E402


def pytest_runtest_setup(item: pytest.Item) -> None:
    mark = item.get_closest_marker("gpu")
    if mark and mark.kwargs.get("needed", True) and weir("info")["gpu"] is None:
        pytest.skip("Weir finds no GPU")


@pytest.fixture(autouse=True)
def own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def ring22(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """The Heisenberg ring of 22 sites as a store."""
    folder = tmp_path_factory.mktemp("ring")
    weir("gen", "heisenberg", 22, "-o", folder / "ring22.h5")
    yield folder / "ring22.h5"
    rmtree(folder)
