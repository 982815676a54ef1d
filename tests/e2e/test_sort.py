"""`weir sort` and the `sort` step against NumPy's stable sort, bit for bit."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from arrays import TYPES, execute, outputs, read, sample, write
from harness import BAD_INPUT, run, size_in_bytes, snapshot, weir, weir_within

COUNT = 500_000


def reference(array: np.ndarray, key: int = 0, descending: bool = False) -> np.ndarray:
    keys = array.reshape(len(array), -1)[:, key]
    if descending:
        keys = -keys if keys.dtype.kind == "f" else ~keys
    return array[np.argsort(keys, kind="stable")]


def assert_bits(found: np.ndarray, expected: np.ndarray) -> None:
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(
        found.view(f"u{found.itemsize}"), expected.view(f"u{found.itemsize}")
    )


def sort(array: np.ndarray, *words: object, ranks: int = 1) -> tuple[np.ndarray, dict]:
    np.save("in.npy", array)
    result = weir("sort", "in.npy", "-o", "out.npy", *words, ranks=ranks)
    assert result["rows"] == len(array)
    return np.load("out.npy"), result["stats"]


def awkward(shape: tuple[int, ...], code: str) -> np.ndarray:
    """Floats get both zeros and infinities, and NaNs of both signs."""
    array = sample(shape, code)
    if array.dtype.kind == "f":
        for step, value in enumerate([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan], start=11):
            array.flat[::step] = value
    return array


def numbered(keys: np.ndarray) -> np.ndarray:
    return np.column_stack([np.arange(len(keys)), keys])


@pytest.mark.parametrize("code", TYPES)
@pytest.mark.parametrize("descending", [False, True])
def test_column_of_each_type(code: str, descending: bool) -> None:
    array = awkward((COUNT,), code)
    found, _ = sort(array, "--memory", "2M", *["--descending"] * descending)
    assert_bits(found, reference(array, descending=descending))


@pytest.mark.parametrize("shape", [(0,), (1,), (2,), (0, 3), (7, 3), (1000, 2, 3)])
def test_small_shapes_are_kept(shape: tuple[int, ...]) -> None:
    array = awkward(shape, "f4")
    assert_bits(sort(array)[0], reference(array) if array.size else array)


@pytest.mark.parametrize(
    ("options", "ranks"),
    [("", 1), ("--memory 1M", 1), ("--block 12K --threads 3", 1), ("", 2), ("--memory 1M", 3)],
)
def test_ties_keep_their_order_on_any_resources(options: str, ranks: int) -> None:
    array = numbered(sample((COUNT,), "i1"))
    found, _ = sort(array, "--key", 1, "--descending", *options.split(), ranks=ranks)
    assert_bits(found, reference(array, 1, descending=True))


@pytest.mark.parametrize("keys", ["random", "equal", "sorted", "reversed", "skewed"])
def test_one_spill_whatever_the_keys(keys: str) -> None:
    count = 4 * COUNT
    array = {
        "random": lambda: sample((count,), "i8"),
        "equal": lambda: np.full(count, -5),
        "sorted": lambda: np.arange(count),
        "reversed": lambda: -np.arange(count),
        "skewed": lambda: np.random.default_rng(1).zipf(1.5, count),
    }[keys]()
    found, stats = sort(array, "--memory", "4M")
    assert_bits(found, np.sort(array))
    assert stats["peak_budget_bytes"] <= size_in_bytes("4M")
    assert 0 < stats["spill_bytes"] <= 1.1 * array.nbytes


def test_hundreds_of_times_the_budget() -> None:
    array = sample((6_600_000,), "u8")
    found, stats = sort(array, "--memory", "256K")
    assert_bits(found, np.sort(array))
    assert stats["peak_budget_bytes"] <= size_in_bytes("256K")


def test_wide_rows_run_in_the_budget_that_is_named() -> None:
    array = sample((40, 30_000), "f8")
    np.save("in.npy", array)
    weir_within("1M", "sort", "in.npy", "-o", "out.npy", "--key", 29_999)
    assert_bits(np.load("out.npy"), reference(array, 29_999))


def test_compressed_dataset_to_hdf5() -> None:
    array = awkward((100_000, 3), "f8")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("table", data=array, chunks=(5000, 3), compression="gzip")
        file["other"] = [1]
    weir("sort", "in.h5", "--dataset", "table", "--key", 2, "-o", "out.h5", "--memory", "2M")
    with h5py.File("out.h5") as file:
        assert_bits(file["data"][...], reference(array, 2))


def test_output_may_be_the_input() -> None:
    array = sample((COUNT,), "i4")
    np.save("in.npy", array)
    weir("sort", "in.npy", "-o", "in.npy", "--memory", "1M")
    assert_bits(np.load("in.npy"), np.sort(array))


def test_sorting_in_place_replaces_only_the_sorted_dataset() -> None:
    with h5py.File("one.h5", "w") as one, h5py.File("two.h5", "w") as two:
        one["keys"] = two["keys"] = [3, 1, 2]
        two["data"] = [9, 8]
    weir("sort", "one.h5", "-o", "./one.h5")
    weir("sort", "two.h5", "--dataset", "keys", "-o", "two.h5", ranks=2)
    for path, others in [("one.h5", {}), ("two.h5", {"data": [9, 8]})]:
        with h5py.File(path) as file:
            assert {name: file[name][...].tolist() for name in file} == {"keys": [1, 2, 3]} | others


@pytest.mark.parametrize("ranks", [1, 2])
def test_two_steps_sort_by_two_keys(ranks: int) -> None:
    array = sample((COUNT, 3), "u1")
    np.save("in.npy", array)
    steps = [read("in.npy"), ("sort", {"key": 2}), ("sort", {"key": 0})]
    (found,) = outputs(steps, options=("--memory", "1M"), ranks=ranks)
    assert_bits(found, array[np.lexsort((array[:, 2], array[:, 0]))])


def test_a_later_step_has_room_to_widen_the_samples() -> None:
    array = sample((8 * COUNT,), "i1")
    np.save("in.npy", array)
    steps = [read("in.npy"), ("sort", {}), ("cast", {"type": "f64"}), write("out.npy")]
    execute(steps, options=("--memory", "2M"))
    assert_bits(np.load("out.npy"), np.sort(array).astype("f8"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-o out.npy --key 3", ["key 3", "has 3"]),
        ("-o out.npy --key -1", ["key"]),
        ("-o out.npy --key first", ["key", "first"]),
        ("-o out.txt", ["out.txt", ".npy"]),
        ("-o missing/out.npy", ["missing"]),
    ],
)
def test_mistakes_leave_nothing(words: str, message: list[str]) -> None:
    np.save("in.npy", sample((10, 3)))
    Path("out.npy").write_text("earlier")
    before = snapshot()
    run("sort", "in.npy", *words.split()).refusal(BAD_INPUT, *message)
    assert snapshot() == before


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("shape", "code"), [((COUNT,), "f8"), ((COUNT,), "i2"), ((COUNT, 3), "f4")]
)
@pytest.mark.parametrize(("options", "ranks"), [("", 1), ("--memory 2M --gpu-memory 2M", 2)])
def test_same_on_a_gpu(shape: tuple[int, ...], code: str, options: str, ranks: int) -> None:
    array = awkward(shape, code)
    found, stats = sort(array, "--descending", "--device", "gpu", *options.split(), ranks=ranks)
    assert stats["gpu_tasks"] > 0
    assert_bits(found, reference(array, descending=True))
