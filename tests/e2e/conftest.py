"""Every test runs in an empty folder of its own."""

from collections.abc import Iterator
from pathlib import Path
from shutil import rmtree

import pytest

pytest.register_assert_rewrite("arrays", "harness", "reference")

from harness import weir  # noqa: E402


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
