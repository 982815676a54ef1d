"""Graph files for tests, and the plugins in probes/ that they use."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
from harness import TESTS


@pytest.fixture(scope="module", autouse=True)
def probes(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """Builds the plugins in a folder, and makes that WEIR_PLUGIN_PATH."""
    folder = tmp_path_factory.mktemp("probes")
    compiler = [os.environ.get("CC", "cc"), "-O1", "-shared", "-fPIC"]
    headers = f"-I{TESTS.parent / 'runtime' / 'include'}"
    for source in (TESTS / "e2e" / "probes").glob("*.c"):
        subprocess.run([*compiler, headers, source, "-o", folder / f"{source.stem}.so"], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WEIR_PLUGIN_PATH", str(folder))
        yield folder


def graph(text: str, name: str = "g.yaml") -> str:
    """Saves the text without its margin and first line break, and returns the file's name."""
    Path(name).write_text(dedent(text).removeprefix("\n"))
    return name


def values(result: dict, name: str) -> np.ndarray:
    """One of a run's printed results, which must be whole."""
    printed = result["results"][name]
    assert printed["complete"]
    return np.array(printed["values"]).reshape(printed["rows"], printed["cols"])
