"""`read` and `write`, against h5py and NumPy."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from arrays import TYPES, assert_same, attempt, chains, execute, outputs, read, sample, write
from harness import BAD_INPUT, FAILED, run, size_named, snapshot

SMALL_BLOCKS = ("--block", "4K")
ANY_RANKS = pytest.mark.parametrize("ranks", [1, 3])


def check_datasets(expected: dict[str, np.ndarray], ranks: int = 1, **params: object) -> None:
    lists = [[read("in.h5", dataset=name, **params)] for name in expected]
    for found, name in zip(
        outputs(*lists, options=SMALL_BLOCKS, ranks=ranks), expected, strict=True
    ):
        assert_same(found, expected[name])


def check_files(expected: dict[str, np.ndarray], ranks: int = 1, **params: object) -> None:
    lists = [[read(path, **params)] for path in expected]
    for found, path in zip(
        outputs(*lists, options=SMALL_BLOCKS, ranks=ranks), expected, strict=True
    ):
        assert_same(found, expected[path])


def create_low_level(
    file: h5py.File, name: str, data: np.ndarray, settings: object, stored: object = None
) -> None:
    stored = stored or h5py.h5t.py_create(data.dtype)
    space = h5py.h5s.create_simple(data.shape)
    h5py.h5d.create(file.id, name.encode(), stored, space, settings).write(
        h5py.h5s.ALL, h5py.h5s.ALL, data
    )


@pytest.mark.parametrize("order", "<>")
def test_every_type_in_both_formats(order: str) -> None:
    arrays = {code: sample((301, 7), order + code) for code in TYPES}
    with h5py.File("in.h5", "w") as file:
        for code, data in arrays.items():
            file[code] = data
            file.create_dataset(f"z{code}", data=data, chunks=(50, 4), shuffle=True, compression=1)
            np.save(f"{code}.npy", data)
    check_datasets(arrays | {f"z{code}": data for code, data in arrays.items()})
    check_files({f"{code}.npy": data for code, data in arrays.items()})


@pytest.mark.parametrize(("ranks", "libver"), [(1, "earliest"), (1, "latest"), (3, "latest")])
def test_every_storage(ranks: int, libver: str) -> None:
    data = sample((203, 11, 9), "i4")
    storages = {
        "contiguous": {},
        "chunked": {"chunks": (16, 4, 5)},
        "one chunk": {"chunks": data.shape, "compression": "gzip"},
        "columns": {"chunks": (203, 1, 1), "compression": "gzip"},
        "checked": {"chunks": (7, 11, 9), "fletcher32": True},
        "all": {"chunks": (30, 5, 9), "shuffle": True, "compression": 9, "fletcher32": True},
        "growing": {"chunks": (256, 3, 3), "maxshape": (None, 11, 9)},
        "growing twice": {"chunks": (9, 3, 3), "maxshape": (None, None, 9), "compression": 1},
        "szip": {"chunks": (32, 8, 8), "compression": "szip"},
        "scaled": {"chunks": (32, 8, 8), "scaleoffset": 0},
        "outside": {"external": [("outside.bin", 5, data.nbytes)]},
    }
    with h5py.File("in.h5", "w", libver=libver, userblock_size=1024) as file:
        for name, storage in storages.items():
            file.create_dataset(name, data=data, **storage)
        as_netcdf = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        as_netcdf.set_chunk((20, 11, 4))
        as_netcdf.set_fletcher32()
        as_netcdf.set_shuffle()
        as_netcdf.set_deflate(4)
        create_low_level(file, "checked first", data, as_netcdf)
        compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        compact.set_layout(h5py.h5d.COMPACT)
        create_low_level(file, "compact", data[:50], compact)
        layout = h5py.VirtualLayout(data.shape, data.dtype)
        layout[:] = h5py.VirtualSource(".", "chunked", data.shape)
        file.create_virtual_dataset("virtual", layout)
    names = [*storages, "checked first", "virtual"]
    check_datasets(dict.fromkeys(names, data) | {"compact": data[:50]}, ranks)


def test_absent_samples_take_the_fill_value() -> None:
    with h5py.File("in.h5", "w", userblock_size=512) as file:
        file.create_dataset("unwritten", (100, 9), ">i2", fillvalue=-7)
        file.create_dataset("no chunks", (100, 9), "f4", chunks=(8, 4), fillvalue=2.5)
        for name, compression in [("plain", None), ("packed", "gzip")]:
            sparse = file.create_dataset(
                name, (100, 9), ">f8", chunks=(8, 4), fillvalue=1.5, compression=compression
            )
            sparse[20:30, 5:] = 4
        raw = np.arange(32.0).tobytes()
        sparse.id.write_direct_chunk((48, 0), raw, filter_mask=1)
        expected = {name: dataset[()] for name, dataset in file.items()}
    check_datasets(expected)


def test_types_that_are_converted() -> None:
    halves = np.arange(1 << 16, dtype="u2").view("f2")
    flags = sample((90,), "u1") > 100
    colours = np.array([0, 300, 7, 7], "i2")
    narrow = np.arange(-2000, 2000, dtype="i2")
    twelve_bits = h5py.h5t.STD_I16BE.copy()
    twelve_bits.set_precision(12)
    twelve_bits.set_offset(2)
    with h5py.File("in.h5", "w") as file:
        file["halves"], file["big"], file["flags"] = halves, halves.astype(">f2"), flags
        kind = h5py.enum_dtype({"red": 0, "green": 300, "blue": 7}, basetype="i2")
        file.create_dataset("colours", data=colours, dtype=kind, chunks=(3,))
        create_low_level(file, "narrow", narrow, None, twelve_bits)
    wide, bytes_ = halves.astype("f4"), flags.astype("u1")
    check_datasets(
        {"halves": wide, "big": wide, "flags": bytes_, "colours": colours, "narrow": narrow}
    )
    np.save("halves.npy", halves.astype(">f2"))
    np.save("flags.npy", flags)
    check_files({"halves.npy": wide, "flags.npy": bytes_})


@ANY_RANKS
def test_odd_shapes(ranks: int) -> None:
    shapes = {
        (): (1,),
        (0,): (0,),
        (0, 3): (0, 3),
        (4, 0): (0,),
        (5, 1): (5, 1),
        (1, 5000): (1, 5000),
        (2,) * 8: (2,) * 8,
        (2,) * 10: (2,) * 7 + (8,),
    }
    expected = {}
    with h5py.File("in.h5", "w") as file:
        for number, (shape, kept) in enumerate(shapes.items()):
            file[f"{number}.npy"] = sample(shape)
            np.save(f"{number}.npy", sample(shape))
            expected[f"{number}.npy"] = sample(shape).reshape(kept)
        file["null"] = h5py.Empty("f8")
    check_datasets(expected | {"null": np.zeros(0)}, ranks)
    check_files(expected, ranks)


@pytest.mark.parametrize("row_axes", [1, 2, 3, 9])
def test_leading_axes_fold_into_the_rows(row_axes: int) -> None:
    data = sample((5, 37, 6, 11), "f4")
    folded = data.reshape(-1, *data.shape[row_axes:])
    with h5py.File("in.h5", "w") as file:
        file["plain"] = data
        file.create_dataset("cubes", data=data, chunks=(2, 8, 4, 4), compression=1)
        file.create_dataset("sheets", data=data, chunks=(1, 8, 6, 4))
    np.save("f.npy", np.asfortranarray(data))
    check_datasets(dict.fromkeys(["plain", "cubes", "sheets"], folded), row_axes=row_axes)
    check_files({"f.npy": folded}, row_axes=row_axes)


@pytest.mark.parametrize("row_axes", [1, 2, 3])
def test_random_shapes_and_chunks(row_axes: int) -> None:
    generator = np.random.default_rng(row_axes)
    expected = {}
    with h5py.File("in.h5", "w") as file:
        for number in range(25):
            shape = tuple(generator.choice([1, 2, 5, 13], generator.integers(1, 6)))
            data = sample(shape, generator.choice(TYPES))
            chunks = tuple(generator.integers((np.array(shape) + 2) // 3, shape, endpoint=True))
            file.create_dataset(f"{number}.npy", data=data, chunks=chunks, shuffle=True)
            np.save(f"{number}.npy", np.asfortranarray(data))
            expected[f"{number}.npy"] = data.reshape(-1, *shape[row_axes:])
    check_datasets(expected, row_axes=row_axes)
    check_files(expected, row_axes=row_axes)


@ANY_RANKS
def test_npy_versions_and_orders(ranks: int) -> None:
    expected = {}
    for number, shape in enumerate([(20000, 3), (3, 20000), (1300, 5, 4), (7, 1, 9), (1, 50)]):
        for code in ["u1", ">i2", "f8"]:
            path = f"{number}{code[-2:]}.npy"
            expected[path] = np.asfortranarray(sample(shape, code))
            with Path(path).open("wb") as file:
                np.lib.format.write_array(file, expected[path], (number % 3 + 1, 0))
    header = b'{"shape":(2L,3L),"fortran_order":False,"descr":"<f8"}\n'
    expected["terse.npy"] = sample((2, 3))
    Path("terse.npy").write_bytes(
        b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header + sample((2, 3)).tobytes()
    )
    check_files(expected, ranks)


def test_raw_files() -> None:
    data = sample((3000, 3), ">f8")
    Path("in.bin").write_bytes(b"abc" + data.tobytes())
    form = {"type": "f64", "offset": 3, "big_endian": True}
    check_files({"in.bin": data.ravel()}, **form)
    check_files({"in.bin": data}, shape="-1x3", **form)
    check_files({"in.bin": data[:10].reshape(5, 2, 3)}, shape=[5, 2, 3], **form)
    execute([read("in.bin", **form), write("out.raw")])
    assert Path("out.raw").read_bytes() == data.astype("<f8").tobytes()
    for params, words in [
        ({"shape": "-1x7"}, "whole rows"),
        ({"shape": "4000x3"}, "truncated"),
        ({"shape": "3 by 4"}, "not a shape"),
        ({"shape": "99999999999x99999999999"}, "not a shape"),
        ({"offset": 10**6}, "outside"),
    ]:
        attempt(read("in.bin", **form | params), write("out.npy")).refusal(BAD_INPUT, words)


@pytest.mark.parametrize("offset", [0, 3, 128])
def test_a_file_that_is_partly_cached(offset: int) -> None:
    data = sample((200_001, 3))
    with Path("in.bin").open("wb", buffering=0) as file:
        file.write(bytes(offset) + data.tobytes())
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 2 << 20, 0, os.POSIX_FADV_DONTNEED)
    source = read("in.bin", type="f64", shape="-1x3", offset=offset)
    assert_same(outputs([source], options=("--block", "300K"))[0], data)


def test_links_and_the_choice_of_dataset() -> None:
    data = sample((40, 3))
    Path("folder").mkdir()
    with h5py.File("folder/other.h5", "w") as file:
        file["deep/down/x"] = data
        file["alias"] = h5py.SoftLink("/deep/down/x")
    with h5py.File("in.h5", "w") as file:
        file["a"], file["group/b"] = data + 1, data + 2
        file["soft"] = h5py.SoftLink("/group/b")
        file["far"] = h5py.ExternalLink("folder/other.h5", "/alias")
        file["lost"] = h5py.ExternalLink("missing.h5", "/x")
    check_files({"folder/other.h5": data})
    check_datasets({"/group/b": data + 2, "soft": data + 2, "far": data})
    for params, words in [
        ({}, ["/a, /group/b", "dataset"]),
        ({"dataset": "c"}, ["no dataset 'c'", "/a, /group/b"]),
        ({"dataset": "group"}, ["no dataset", "/group/b"]),
        ({"dataset": "lost"}, ["link lost"]),
        ({"type": "f64"}, ["its own type"]),
    ]:
        attempt(read("in.h5", **params), write("out.npy")).refusal(BAD_INPUT, "in.h5", *words)


def test_what_is_not_numbers_is_refused_by_name() -> None:
    kinds = {
        "complex": np.zeros(3, complex),
        "records": np.zeros(3, "i4,f8"),
        "strings": np.array([b"ab"]),
    }
    for word, data in kinds.items():
        np.save("in.npy", data)
        with h5py.File("in.h5", "w") as file:
            file["x"] = data
        for path in ["in.npy", "in.h5"]:
            attempt(read(path), write("out.npy")).refusal(BAD_INPUT, path, word)
    np.savez("in.npz", np.zeros(3))
    attempt(read("in.npz"), write("out.npy")).refusal(BAD_INPUT, "unzip")
    attempt(read("graph.yaml"), write("out.npy")).refusal(BAD_INPUT, "neither", "raw")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", (9,), "f4", compression=40000, allow_unknown_filter=True)
    attempt(read("in.h5"), write("out.npy")).refusal(BAD_INPUT, "filter 40000", "PLUGIN_PATH")


def test_a_virtual_dataset_needs_its_sources() -> None:
    Path("parts").mkdir()
    with h5py.File("parts/one.h5", "w") as file:
        file["x"] = sample((4,))
    sources = {"whole": ("one.h5", "x"), "lost": ("two.h5", "x"), "renamed": ("one.h5", "y")}
    with h5py.File("parts/all.h5", "w") as file:
        for name, source in sources.items():
            layout = h5py.VirtualLayout((4,), "f8")
            layout[:] = h5py.VirtualSource(*source, (4,))
            file.create_virtual_dataset(name, layout)
    execute([read("parts/all.h5", dataset="whole"), write("whole.npy")])
    assert_same(np.load("whole.npy"), sample((4,)))
    for name in ["lost", "renamed"]:
        outcome = attempt(read("parts/all.h5", dataset=name), write("out.npy"))
        outcome.refusal(BAD_INPUT, "virtual", sources[name][0])


def test_truncated_files() -> None:
    np.save("whole.npy", sample((900, 3)))
    with h5py.File("whole.h5", "w") as file:
        file["x"] = sample((900, 3))
    for suffix in ["npy", "h5"]:
        for length in [9, 60, 20000]:
            Path(f"cut.{suffix}").write_bytes(Path(f"whole.{suffix}").read_bytes()[:length])
            attempt(read(f"cut.{suffix}"), write("out.npy")).refusal(BAD_INPUT, "cut.", "truncated")


@pytest.mark.parametrize(
    ("storage", "ranks"),
    [({"compression": 1}, 3), ({"fletcher32": True}, 1), ({"scaleoffset": 0, "compression": 1}, 1)],
)
def test_a_damaged_chunk_fails_and_keeps_the_old_output(storage: dict, ranks: int) -> None:
    with h5py.File("in.h5", "w") as file:
        dataset = file.create_dataset("x", data=np.arange(9000), chunks=(1000,), **storage)
        chunk = dataset.id.get_chunk_info(7)
    content = bytearray(Path("in.h5").read_bytes())
    content[chunk.byte_offset + chunk.size // 2] ^= 0x55
    Path("in.h5").write_bytes(content)
    Path("out.npy").write_text("old")
    graph = chains([read("in.h5"), write("out.npy")])
    before = snapshot()
    run("run", graph, *SMALL_BLOCKS, ranks=ranks).refusal(BAD_INPUT, "in.h5", "damaged")
    assert snapshot() == before


@ANY_RANKS
def test_each_chunk_is_read_once(ranks: int) -> None:
    with h5py.File("in.h5", "w") as file:
        dataset = file.create_dataset("x", data=sample((900, 200)), chunks=(70, 33), compression=1)
        stored = dataset.id.get_storage_size()
    stats = execute([read("in.h5"), ("sum", {})], options=SMALL_BLOCKS, ranks=ranks)["stats"]
    assert stored <= stats["disk_read_bytes"] < stored + 1000


def test_tall_chunks_and_huge_rows_in_a_small_budget() -> None:
    data = sample((2, 1500, 400), "u4") // 1000
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", data=data, chunks=(2, 1500, 8), compression=1)
    steps = [read("in.h5"), write("out.npy")]
    message = attempt(*steps, options=("--memory", "1M")).refusal(BAD_INPUT, "row_axes")
    execute(steps, options=("--memory", size_named(message)))
    assert_same(np.load("out.npy"), data)
    steps = [read("in.h5", row_axes=2), write("out.npy", shape="2x1500x400")]
    assert execute(steps, options=("--memory", "1M"))["stats"]["peak_budget_bytes"] <= 1 << 20
    assert_same(np.load("out.npy"), data)


@pytest.mark.parametrize("options", [(), ("--block", "12M")])
def test_budget_named_for_one_huge_chunk_does(options: tuple) -> None:
    data = np.arange(8_000_000).reshape(8000, 1000)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", data=data, chunks=data.shape, shuffle=True)
    steps = [read("in.h5"), write("out.npy")]
    message = attempt(*steps, options=(*options, "--memory", "16M")).refusal(BAD_INPUT, "chunks")
    execute(steps, options=(*options, "--memory", size_named(message)))
    assert_same(np.load("out.npy"), data)


@ANY_RANKS
def test_written_datasets(ranks: int) -> None:
    arrays = [sample((0, 4)), sample((3,), "i1"), sample((8191,)), sample((8192,), "u8")]
    arrays += [sample((700, 5, 9), code) for code in TYPES]
    for number, data in enumerate(arrays):
        np.save(f"{number}.npy", data)
    name = "some/déep/" * 20 + "name"
    lists = [[read(f"{n}.npy"), write(f"{n}.h5", dataset=name)] for n in range(len(arrays))]
    execute(*lists, options=SMALL_BLOCKS, ranks=ranks)
    for number, data in enumerate(arrays):
        with h5py.File(f"{number}.h5") as file:
            assert_same(file[name][()], data)
    subprocess.run(["h5dump", "-d", name, "-b", "-o", "dump.bin", "8.h5"], check=True)
    assert Path("dump.bin").read_bytes() == arrays[8].tobytes()


@ANY_RANKS
def test_large_outputs_of_known_and_unknown_length(ranks: int) -> None:
    rows = 2_000_003
    numbers = ("range", {"rows": rows, "cols": 3})
    execute([numbers, write("known.h5")], ranks=ranks)
    with h5py.File("known.h5") as file:
        assert_same(file["data"][()], np.arange(rows * 3).reshape(rows, 3))
    text = b"a line of some length\n" * rows
    Path("in.txt").write_bytes(text)
    lines = ("read_text", {"path": "in.txt"})
    execute([lines, write("found.h5")], [lines, write("found.npy", shape="-1x22")], ranks=ranks)
    with h5py.File("found.h5") as file:
        assert file["data"][()].tobytes() == text
    assert_same(np.load("found.npy"), np.frombuffer(text, "u1").reshape(rows, 22))


@ANY_RANKS
def test_an_old_file_keeps_all_else_even_if_it_is_the_input(ranks: int) -> None:
    data = sample((5000, 4))
    with h5py.File("in.h5", "w", userblock_size=512, libver="latest") as file:
        file.create_dataset("group/x", data=data, compression=1)
        file["group/y"] = [1, 2]
        file["group"].attrs["note"] = "kept"
    source = read("in.h5", dataset="group/x")
    execute(
        [source, ("cast", {"type": "f32"}), write("in.h5", dataset="group/x")],
        [source, write("in.h5", dataset="new/z")],
        ranks=ranks,
    )
    with h5py.File("in.h5") as file:
        assert_same(file["group/x"][()], data.astype("f4"))
        assert_same(file["new/z"][()], data)
        assert list(file["group/y"]) == [1, 2]
        assert file["group"].attrs["note"] == "kept"
        assert file.userblock_size == 512
    np.save("in.npy", data)
    execute([read("in.npy"), ("cast", {"type": "f32"}), write("in.npy")], ranks=ranks)
    assert_same(np.load("in.npy"), data.astype("f4"))


def test_running_again_does_not_grow_the_file() -> None:
    lists = [[("range", {"rows": 100_000}), write("out.h5", dataset=name)] for name in "ab"]
    for _ in range(4):
        execute(*lists)
    assert Path("out.h5").stat().st_size < 2.1 * 800_000


def test_outputs_that_would_lose_something_are_refused() -> None:
    with h5py.File("old.h5", "w") as file:
        file["group/x"] = [1]
        file["far"] = h5py.ExternalLink("other.h5", "/")
    Path("cut.h5").write_bytes(Path("old.h5").read_bytes()[:900])
    cases = [
        ([write("out.npy"), write("./out.npy")], "two filters"),
        ([write("out.h5"), write("out.h5", dataset="//data")], "two filters"),
        ([write("old.h5", dataset="group")], "not a dataset"),
        ([write("old.h5", dataset="group/x/y")], "not a group"),
        ([write("old.h5", dataset="far/y")], "not a group"),
        ([write("old.h5", dataset="/")], "cannot name"),
        ([write("cut.h5")], "cannot be kept"),
        ([write("out.txt")], ".npy"),
        ([write("out.npy", shape="2x2")], "shape"),
        ([write("absent/out.npy")], "no such file"),
    ]
    for sinks, words in cases:
        graph = chains(*([("range", {"rows": 5}), sink] for sink in sinks))
        before = snapshot()
        run("run", graph).refusal(BAD_INPUT, words)
        assert snapshot() == before


def test_a_write_that_fails_in_the_background_fails_the_job() -> None:
    Path("in.txt").write_bytes(b"0123456789abcde\n" * (3 << 20))
    graph = chains([("read_text", {"path": "in.txt"}), write("out.npy")])
    limit = ["prlimit", f"--fsize={47 << 20}"]
    run("run", graph, around_rank=limit).refusal(FAILED, "out.npy", "cannot write")
    assert sorted(path.name for path in Path().iterdir()) == ["graph.yaml", "in.txt"]
