"""Generators, Matrix Market in its every form, and stores: all must keep each entry exactly."""

import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import reference
from harness import weir, weir_within
from reference import assert_same_matrix, assert_values, random_symmetric, write_matrix, write_text


@pytest.mark.parametrize(
    ("size", "ranks"), [((1, 1, 1), 1), ((1, 9, 1), 2), ((7, 5, 3), 1), ((50, 41, 37), 3)]
)
def test_laplace(size: tuple[int, int, int], ranks: int) -> None:
    expected = reference.laplace(*size)
    made = weir("gen", "laplace", *size, "-o", "a.mtx", ranks=ranks)
    assert_same_matrix("a.mtx", expected)
    assert (made["rows"], made["nonzeros"]) == (expected.shape[0], expected.count_nonzero())


@pytest.mark.parametrize(("sites", "ranks"), [(2, 1), (3, 1), (4, 1), (9, 2), (14, 3)])
def test_heisenberg(sites: int, ranks: int) -> None:
    weir("gen", "heisenberg", sites, "-o", "a.mtx", ranks=ranks)
    assert_same_matrix("a.mtx", reference.heisenberg(sites))


def coordinate_lines(dense: np.ndarray, form: str, random: np.random.Generator) -> list[str]:
    """In random order, and with some values given as two halves."""
    lines = []
    for row, col in np.argwhere(dense if "general" in form else np.tril(dense)):
        place, value = f"{row + 1} {col + 1}", dense[row, col].item()
        if "pattern" in form:
            lines.append(place)
        elif random.random() < 0.2:
            half = value // 2 if "integer" in form else value / 2
            lines += [f"{place} {half!r}", f"  {place}\t{value - half!r} "]
        else:
            lines.append(f"{place} {value!r}")
    return [f"{len(dense)} {len(dense)} {len(lines)}", *random.permutation(lines)]


def array_lines(dense: np.ndarray, form: str) -> list[str]:
    columns = [dense[0 if "general" in form else col :, col] for col in range(len(dense))]
    return [f"{len(dense)} {len(dense)}", *map(repr, np.concatenate(columns).tolist())]


FORMS = [
    f"{layout} {field} {symmetry}"
    for layout in ("coordinate", "array")
    for field in ("real", "integer", "pattern")
    for symmetry in ("symmetric", "general")
    if (layout, field) != ("array", "pattern")
]


@pytest.mark.parametrize(("name", "ranks"), [("a.mtx", 1), ("a.mtx.gz", 1), ("a.mtx", 3)])
@pytest.mark.parametrize("form", FORMS)
def test_matrix_market_forms(form: str, name: str, ranks: int) -> None:
    seed = 10 * FORMS.index(form) + ranks + len(name)
    random = np.random.default_rng(seed)
    dense = random_symmetric(int(random.integers(100, 400)), seed).toarray()
    if "integer" in form:
        dense = np.rint(20 * dense).astype(int)
    if "pattern" in form:
        dense = (dense != 0).astype(int)
    lines = array_lines(dense, form) if "array" in form else coordinate_lines(dense, form, random)
    write_text(name, form, lines)

    weir("convert", name, "-o", "b.mtx", ranks=ranks)
    assert_same_matrix("b.mtx", dense)
    if ranks == 1:
        assert_values(weir("eig", name, "-k", 4), np.linalg.eigvalsh(dense)[:4])


def test_text_from_other_systems() -> None:
    text = "%%MatrixMarket MATRIX Coordinate Real Symmetric\r\n\r\n2 2 2\r\n1 1 +2.\r\n2 1 -.5E+1"
    Path("no-suffix").write_bytes(text.encode())
    weir("convert", "no-suffix", "-o", "B.MTX")
    assert_same_matrix(Path("B.MTX").rename("b.mtx"), np.array([[2.0, -5.0], [-5.0, 0.0]]))


@pytest.mark.parametrize(("writers", "readers"), [(1, 3), (5, 1)])
def test_a_store_keeps_every_bit_whatever_the_ranks(writers: int, readers: int) -> None:
    matrix = random_symmetric(70_000, seed=1, per_row=4)
    write_matrix("a.mtx", matrix)
    weir("convert", "a.mtx", "-o", "a.h5", ranks=writers)
    weir("convert", "a.h5", "-o", "b.mtx", ranks=readers)
    assert_same_matrix("b.mtx", matrix)


@pytest.mark.parametrize(("name", "ranks"), [("a.mtx", 1), ("a.mtx.gz", 2)])
def test_converting_in_little_memory(name: str, ranks: int) -> None:
    matrix = random_symmetric(40_000, seed=2, per_row=12)
    write_matrix(name, matrix)
    converted = weir_within("2M", "convert", name, "-o", "a.h5", ranks=ranks)
    assert converted["stats"]["spill_bytes"] > 0
    weir_within("2M", "convert", "a.h5", "-o", "b.mtx", ranks=ranks)
    assert_same_matrix("b.mtx", matrix)


@pytest.mark.parametrize("ranks", [1, 2])
def test_converting_over_the_input(ranks: int) -> None:
    weir("gen", "laplace", 20, 19, 18, "-o", "a.h5")
    weir("convert", "a.h5", "-o", "a.h5", ranks=ranks)
    weir("convert", "a.h5", "-o", "a.mtx")
    weir("convert", "a.mtx", "-o", "a.mtx", ranks=ranks)
    assert_same_matrix("a.mtx", reference.laplace(20, 19, 18))
    assert sorted(path.name for path in Path().iterdir()) == ["a.h5", "a.mtx"]


def test_info_on_a_matrix() -> None:
    matrix = random_symmetric(500, seed=3)
    write_matrix("a.mtx.gz", matrix)
    text = weir("info", "a.mtx.gz")
    assert (text["kind"], text["format"], text["rows"]) == ("matrix", "Matrix Market", 500)
    assert matrix.nnz <= text["nonzeros_at_most"] <= matrix.nnz + 500

    weir("convert", "a.mtx.gz", "-o", "a.h5")
    store = weir("info", "a.h5", ranks=2)
    assert (store["kind"], store["rows"], store["nonzeros"]) == ("matrix", 500, matrix.nnz)
    assert store["largest_magnitude"] == abs(matrix).max()
    assert 0 < store["stored_bytes"] < store["size_bytes"] == Path("a.h5").stat().st_size


@pytest.mark.skipif(not shutil.which("h5dump"), reason="h5dump is not installed")
@pytest.mark.parametrize("name", ["a.h5", "pairs.h5"])
def test_stores_are_ordinary_hdf5(name: str) -> None:
    weir("gen", "laplace", 9, 8, 7, "-o", "a.h5", ranks=2)
    weir("eig", "a.h5", "-o", "pairs.h5")
    dump = subprocess.run(["h5dump", name], capture_output=True, text=True, check=True)
    assert dump.stderr == ""
    with h5py.File(name, "r") as store:
        assert len(store) > 0
        for key, dataset in store.items():
            assert f'DATASET "{key}"' in dump.stdout
            assert dataset[...].size > 0
