"""Builds plugins and programs against Weir, as its users do."""

import os
import subprocess
from pathlib import Path

import harness
import numpy as np
from scipy import ndimage

ROOT = harness.TESTS.parent
BUILD = harness.BINARY.parent
INCLUDES = [f"-I{folder}" for folder in sorted(ROOT.glob("*/include"))]
WARNINGS = ["-Wall", "-Wextra", "-Wno-missing-field-initializers", "-Werror"]


def call(*words: object, **environment: object) -> str:
    """What a command that must succeed prints."""
    done = subprocess.run(
        [str(word) for word in words],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=harness.HANG_SECONDS,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def compile_plugin(path: str, source: str, *options: object) -> Path:
    """Builds with the compiler alone, and links nothing of Weir."""
    Path(path).parent.mkdir(exist_ok=True)
    Path("plugin.c").write_text(source)
    call("cc", "-shared", "-fPIC", *INCLUDES, "plugin.c", "-o", path, *options)
    return Path(path)


def build_project(folder: Path, *options: object, cuda: bool = False) -> Path:
    """Builds a CMake project without a warning, and returns its build folder."""
    build = folder / "build"
    flags = f"-DCMAKE_C_FLAGS={' '.join(WARNINGS)}"
    call("cmake", "-S", folder, "-B", build, flags, f"-DWEIR_CUDA={cuda}", *options)
    call("cmake", "--build", build)
    return build


def save_field(rows: int, cols: int) -> np.ndarray:
    field = np.random.default_rng(rows).standard_normal((rows, cols), dtype=np.float32)
    np.save("field.npy", field)
    return field


def assert_smoothed(path: str, field: np.ndarray) -> None:
    """Checks an output of the stencil example against SciPy."""
    cross = ndimage.generate_binary_structure(2, 1) / 5
    expected = ndimage.correlate(field.astype(np.float64), cross, mode="reflect")
    found = np.load(path)
    assert (found.dtype, found.shape) == (np.float32, field.shape)
    assert np.abs(found - expected).max() < 1e-6
