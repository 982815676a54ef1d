"""Shows that check_layers.py fails on each kind of breach, and passes what the rules allow."""

import subprocess
import sys
from pathlib import Path

import pytest

HEADERS = (
    "kernels/include/weir/tiles.h",
    "runtime/include/weir/error.h",
    "runtime/transport.h",
    "scheduler/include/weir/engine.h",
    "filters/io/reader.h",
    "tests/suite.h",
)

BREACHES = (
    ("kernels/a.c", "#include <weir/error.h>", "not in a layer below"),
    ("runtime/a.c", "#  include <weir/engine.h>", "not in a layer below"),
    ("runtime/a.c", '#include "../filters/io/reader.h"', "not in a layer below"),
    ("apps/a.c", '#include "tests/suite.h"', "not in a layer below"),
    ("apps/a.c", "#include <weir/absent.h>", "no layer holds"),
    ("apps/a.c", "#include <filters/io/reader.h>", "only the public headers"),
    ("filters/a.c", '#include "runtime/transport.h"', "only the public headers"),
    ("runtime/include/weir/a.h", '#include "runtime/transport.h"', "a public header"),
    ("dataservice/a.c", "#include <mpi.h>", "may use MPI"),
    ("filters/a.c", 'puts("/*"); MPI_Barrier(world); /* all */', "may use MPI"),
    ("scheduler/a.c", "hwloc_topology_load(topology);", "may use hwloc"),
    ("kernels/a.cu", "cudaMallocAsync(&p, 8, stream);", "may use CUDA memory"),
    ("kernels/a.c", "p = malloc(8);", "may use allocation"),
    ("scheduler/a.c", "uv_fs_read(loop);", "may use libuv's file I/O"),
    ("filters/io/a.c", "H5Fopen(path);", "may use HDF5"),
    ("filters/linalg/a.c", "LAPACKE_dsyev(a);", "may use BLAS"),
    ("runtime/a.c", "#include <cublas_v2.h>", "may use CUDA's libraries"),
    ("filters/linalg/a.c", "#include <zlib.h>", "may use file-format"),
    ("apps/a.c", "pthread_create(&thread);", "may use threads"),
    ("filters/a.c", "#pragma omp parallel for", "may use threads"),
)

ALLOWED = (
    ("apps/a.c", "#include <weir/tiles.h>"),
    ("filters/linalg/a.c", '#include "filters/io/reader.h"'),
    ("scheduler/a.c", '#include "runtime/transport.h"'),
    ("runtime/a.c", "#include <mpi.h>\nMPI_Barrier(world);"),
    ("kernels/a.cu", "void launch(cudaStream_t stream);"),
    ("filters/io/a.c", "#include <zlib.h>"),
    ("apps/a.c", '/* MPI_Init is slow.\n#include <mpi.h> */ getenv("MPI_HOME");'),
)


def check(root: Path, source: str, text: str) -> subprocess.CompletedProcess[str]:
    for name, content in {
        **dict.fromkeys(HEADERS, ""),
        source: f"/* A\n * file */\n{text}",
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    command = [sys.executable, Path(__file__).with_name("check_layers.py"), root]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("source", "text", "message"), BREACHES)
def test_breach_fails(tmp_path: Path, source: str, text: str, message: str) -> None:
    result = check(tmp_path, source, text)
    assert result.returncode == 1
    assert result.stdout.startswith(f"{source}:3: ")
    assert message in result.stdout


@pytest.mark.parametrize(("source", "text"), ALLOWED)
def test_allowed_use_passes(tmp_path: Path, source: str, text: str) -> None:
    result = check(tmp_path, source, text)
    assert result.returncode == 0, result.stdout
