"""`sum`, `range`, `random` and `partition`, against NumPy and Python's integers."""

import math
from pathlib import Path

import numpy as np
import pytest
from arrays import TYPES, assert_same, attempt, outputs, read, sample
from harness import BAD_INPUT, weir

TOTAL, COLUMNS = ("sum", {}), ("sum", {"per_column": True})


@pytest.mark.parametrize(
    ("shape", "ranks"), [((20011,), 1), ((3001, 3), 3), ((37, 11, 101), 1), ((0, 2), 3)]
)
def test_sums_of_every_type(shape: tuple[int, ...], ranks: int) -> None:
    arrays = [sample(shape, code) for code in TYPES]
    arrays = [data >> 16 if data.dtype in ("i8", "u8") else data for data in arrays]
    for number, data in enumerate(arrays):
        np.save(f"{number}.npy", data)
    lists = [[read(f"{n}.npy"), step] for n in range(len(arrays)) for step in (TOTAL, COLUMNS)]
    found = outputs(*lists, options=("--block", "16K"), ranks=ranks)
    for data, total, columns in zip(arrays, found[::2], found[1::2], strict=True):
        wide = data.dtype.kind + "8"
        if data.dtype.kind == "f":
            assert total.dtype == columns.dtype == wide
            assert total[0] == pytest.approx(math.fsum(data.ravel().tolist()), abs=1e-10)
            np.testing.assert_allclose(columns, data.sum(0, wide, keepdims=True), atol=1e-10)
        else:
            assert_same(total, np.array([sum(data.ravel().tolist())], wide))
            assert_same(columns, data.sum(0, wide, keepdims=True))


def test_integer_sums_are_exact_or_refused() -> None:
    most = np.iinfo("i8").max
    np.save("fits.npy", np.array([most] * 5000 + [-most] * 5000 + [most]))
    assert outputs([read("fits.npy"), TOTAL], options=("--block", "4K"))[0].tolist() == [most]
    for data in [np.array([most, 1]), np.array([-most, -2]), np.array([2**64 - 1, 1], "u8")]:
        np.save("over.npy", data)
        attempt(read("over.npy"), TOTAL).refusal(BAD_INPUT, "does not fit", "f64")


def test_range() -> None:
    plain, table = outputs(
        [("range", {"rows": 5000})],
        [("range", {"rows": 700, "cols": 3, "start": -9, "type": "f32"})],
        options=("--block", "4K"),
        ranks=3,
    )
    assert_same(plain, np.arange(5000))
    assert_same(table, np.arange(-9, 2091, dtype="f4").reshape(700, 3))


def test_range_neither_saturates_nor_overflows() -> None:
    (whole,) = outputs([("range", {"rows": 256, "start": -128, "type": "i8"})])
    assert_same(whole, np.arange(-128, 128).astype("i1"))
    for params in [{"rows": 257, "type": "u8"}, {"rows": 2, "start": -1, "type": "u64"}]:
        attempt(("range", params), ("sum", {})).refusal(BAD_INPUT, "do not all fit")
    attempt(("range", {"rows": 0, "cols": 2**62}), ("sum", {})).refusal(BAD_INPUT, "too many")


def test_random_is_uniform_and_depends_only_on_the_seed() -> None:
    size = {"rows": 50_000, "cols": 2}
    kinds = [{}, {"seed": 1}, {"type": "f32"}, {"type": "u8"}, {"type": "i64"}]
    lists = [[("random", size | kind)] for kind in kinds]
    found = outputs(*lists)
    for again, first in zip(
        outputs(*lists, options=("--block", "8K"), ranks=3), found, strict=True
    ):
        assert_same(again, first)
    for data, span in zip(found, [(0, 1)] * 3 + [(0, 256), (-(2.0**63), 2.0**63)], strict=True):
        counts, _ = np.histogram(data, 16, span)
        assert counts.sum() == data.size
        assert np.abs(counts - data.size / 16).max() < 5 * math.sqrt(data.size / 16)
    assert abs(np.corrcoef(found[0].ravel(), found[1].ravel())[0, 1]) < 0.02


@pytest.mark.parametrize(("code", "ranks"), [("i2", 1), ("f8", 3)])
def test_partition_groups_rows_by_value(code: str, ranks: int) -> None:
    keys = sample((4000,), "i1")
    data = np.column_stack([np.arange(len(keys)), keys]).astype(code)
    np.save("in.npy", data)
    Path("graph.yaml").write_text("""
        steps:
          read: {params: {path: in.npy}}
          partition: {inputs: read, params: {column: 1}, partitions: 8}
          cast: {inputs: partition, params: {type: i64}, routing: partition}
          write: {inputs: cast, params: {path: out.npy}}
    """)
    weir("run", "graph.yaml", "--block", "16K", ranks=ranks)
    assert_same(np.load("out.npy"), data[np.argsort(keys % 8, kind="stable")].astype("i8"))
    attempt(read("in.npy"), ("partition", {"column": 2})).refusal(BAD_INPUT, "0 to 1")
