"""Input files, made once and kept in the work folder. A file that exists is complete."""

import io
from collections.abc import Callable, Iterable
from pathlib import Path

import scipy.io
import scipy.sparse as sp
from harness import Weir
from problems import Problem

BAND_ENTRIES = 2_000_000  # formatted at a time


def cached(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"partial-{path.name}")
        write(partial)
        partial.rename(path)
    return path


def write_market(path: Path, rows: int, bands: Iterable[sp.spmatrix]) -> None:
    """Writes a symmetric matrix, given as successive bands of rows, one band in memory at once."""

    def header(entries: int) -> bytes:
        banner = "%%MatrixMarket matrix coordinate real symmetric"
        return f"{banner}\n{rows} {rows} {entries:<20}\n".encode()

    first = entries = 0
    with path.open("wb") as file:
        file.write(header(0))
        for band in bands:
            lower = sp.tril(band, k=first, format="coo")
            moved = sp.coo_matrix((lower.data, (lower.row + first, lower.col)), shape=(rows, rows))
            text = io.BytesIO()
            scipy.io.mmwrite(text, moved, symmetry="general")
            text.seek(0)
            while text.readline().startswith(b"%"):
                pass  # the first line that is no comment holds the sizes
            file.write(text.read())
            first += band.shape[0]
            entries += lower.nnz
        file.seek(0)
        file.write(header(entries))


def scipy_file(problem: Problem, work: Path) -> Path:
    def write(path: Path) -> None:
        sp.save_npz(path, problem.build(*problem.sizes), compressed=False)

    return cached(work / f"{problem.name}.npz", write)


def market_file(problem: Problem, work: Path) -> Path:
    def write(path: Path) -> None:
        matrix = sp.load_npz(scipy_file(problem, work))
        rows = matrix.shape[0]
        step = BAND_ENTRIES * rows // matrix.nnz + 1
        write_market(path, rows, (matrix[first : first + step] for first in range(0, rows, step)))

    return cached(work / f"{problem.name}.mtx", write)


def store_file(problem: Problem, work: Path, weir: Weir) -> Path:
    """Made again after each build of Weir, which may pack it differently."""
    store = work / f"{problem.name}.h5"
    if not store.exists() or store.stat().st_mtime < weir.program.stat().st_mtime:
        work.mkdir(parents=True, exist_ok=True)
        if problem.generated:
            weir.run(["gen", *problem.words, "-o", store])
        else:
            weir.run(["convert", market_file(problem, work), "-o", store, "--scratch", work])
    return store
