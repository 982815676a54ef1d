"""`weir info` and `weir convert` on arrays, against h5py and NumPy."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from arrays import assert_same, sample
from harness import BAD_INPUT, run, snapshot, weir

ANY_RANKS = pytest.mark.parametrize("ranks", [1, 3])


def entry(name: str | None, shape: list, kind: str, chunks: list | None = None) -> dict:
    return {"name": name, "shape": shape, "type": kind, "chunks": chunks, "numeric": True}


@ANY_RANKS
def test_info_of_npy(ranks: int) -> None:
    np.save("a.npy", np.asfortranarray(sample((5, 4, 3), ">f2")))
    result = weir("info", "a.npy", ranks=ranks)
    assert (result["kind"], result["format"]) == ("arrays", "npy")
    assert result["datasets"] == [entry(None, [5, 4, 3], "f16")]
    assert "array: 5x4x3 f16\n" in run("info", "a.npy").stdout
    Path("a.npy").write_bytes(Path("a.npy").read_bytes()[:-1])
    run("info", "a.npy", ranks=ranks).refusal(BAD_INPUT, "a.npy", "truncated")


@pytest.mark.parametrize(("ranks", "user_block"), [(1, 512), (3, 0)])
def test_info_of_hdf5(ranks: int, user_block: int) -> None:
    with h5py.File("a.h5", "w", userblock_size=user_block) as file:
        file.create_dataset("g/x", data=sample((9, 8), "i2"), chunks=(3, 4), compression="lzf")
        file["words"] = [b"a", b"b"]
        file["y\n"] = sample((7,))
    assert weir("info", "a.h5", ranks=ranks)["datasets"] == [
        entry("/g/x", [9, 8], "i16", [3, 4]),
        entry("/words", [2], "strings") | {"numeric": False},
        entry("/y\n", [7], "f64"),
    ]
    lines = "/g/x: 9x8 i16, in chunks of 3x4\n/words: 2 strings\n/y?: 7 f64\n"
    assert run("info", "a.h5").stdout.endswith(lines)
    h5py.File("empty.h5", "w").close()
    assert run("info", "empty.h5").stdout.endswith("no datasets\n")


@ANY_RANKS
def test_convert_there_and_back(ranks: int) -> None:
    data = sample((50, 4, 3), "i4")
    np.save("a.npy", data)
    assert weir("convert", "a.npy", "-o", "a.h5", ranks=ranks)["rows"] == len(data)
    weir("convert", "a.h5", "-o", "b.npy", ranks=ranks)
    assert_same(np.load("b.npy"), data)

    np.save("a.npy", data[::2])
    weir("convert", "a.npy", "-o", "a.h5", "--dataset", "half", ranks=ranks)
    with h5py.File("a.h5") as file:
        assert_same(file["data"][:], data)
        assert_same(file["half"][:], data[::2])
    weir("convert", "a.h5", "-o", "b.npy", "--dataset", "half", ranks=ranks)
    assert_same(np.load("b.npy"), data[::2])


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("two.h5 -o b.npy", "/x, /y"),
        ("two.h5 -o b.mtx", "not a Weir store"),
        ("a.npy -o b.csv", ".npy"),
        ("a.npy -o b.npy --dataset x", "only for HDF5"),
        ("ring.h5 -o b.h5 --dataset x", "only for arrays"),
        ("ring.h5 -o b.npy", "Matrix Market"),
    ],
)
def test_conversions_that_are_refused(line: str, complaint: str) -> None:
    weir("gen", "heisenberg", 4, "-o", "ring.h5")
    np.save("a.npy", sample((3,)))
    with h5py.File("two.h5", "w") as file:
        file["x"] = file["y"] = sample((3,))
    before = snapshot()
    run("convert", *line.split()).refusal(BAD_INPUT, complaint)
    assert snapshot() == before


@pytest.mark.parametrize("version", ["earliest", "latest"])
@pytest.mark.parametrize("line", ["info a.h5", "sort a.h5 -o b.npy", "convert a.npy -o a.h5"])
def test_file_that_is_open_for_writing(line: str, version: str) -> None:
    np.save("a.npy", sample((3,)))
    with h5py.File("a.h5", "w", libver=version) as file:
        file["x"] = sample((3,))
        run(*line.split()).refusal(BAD_INPUT, "a.h5", "open for writing", "close it")
    weir(*line.split())
