"""Text in and out, and the word count, against Python's own handling of bytes."""

import gzip
import random
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from arrays import TYPES, attempt, chains, execute, read, sample
from harness import BAD_INPUT, BINARY, TESTS, run, weir, weir_within

WORDCOUNT = [
    "run",
    TESTS.parent / "docs/examples/wordcount/wordcount.yaml",
    "--plugin",
    BINARY.parent / "examples/wordcount/wordcount.so",
]
SAVE = ("write_text", {"path": "out.txt"})


def prose(words: int, gaps: list[bytes], longest: int = 63) -> bytes:
    """Common words, rare ones and a few long ones, with no gap after the last."""
    generator = random.Random(words)
    vocabulary = [f"wörd{n}".encode() for n in range(words // 8)] + [b"\0", b"\xff\x85"]
    weights = [1 / (n + 1) for n in range(len(vocabulary))]
    chosen = generator.choices(vocabulary, weights, k=words) + [b"x" * longest, b"y" * 62] * 2
    generator.shuffle(chosen)
    return b"".join(word + generator.choice(gaps) for word in chosen) + b"last"


def counts_in(path: str) -> dict[bytes, int]:
    lines = [line.split(b"\t") for line in Path(path).read_bytes().split(b"\n")[:-1]]
    counts = {word: int(count) for word, count in lines}
    assert len(counts) == len(lines)
    return counts


def test_word_count_is_the_same_on_any_ranks_and_budget() -> None:
    text = prose(400_000, [b" ", b" ", b"\n", b"\r\n", b"\t \f\v"])
    Path("in.txt").write_bytes(text)
    weir(*WORDCOUNT, "input=in.txt", "output=one.tsv")
    assert counts_in("one.tsv") == Counter(text.split())
    for ranks in [1, 3]:
        weir_within("1M", *WORDCOUNT, "input=in.txt", "output=again.tsv", ranks=ranks)
        assert Path("again.tsv").read_bytes() == Path("one.tsv").read_bytes()


@pytest.mark.parametrize(
    "text", [b"", b" \n", b"a", prose(50_000, [b" "])], ids=["empty", "blank", "word", "one line"]
)
def test_word_count_without_lines(text: bytes) -> None:
    Path("in.txt").write_bytes(text)
    weir(*WORDCOUNT, "input=in.txt", "output=out.tsv", "--block", "4K")
    assert counts_in("out.tsv") == Counter(text.split())


def test_word_count_refuses_a_long_word() -> None:
    Path("in.txt").write_bytes(prose(100, [b" "], longest=64))
    run(*WORDCOUNT, "input=in.txt", "output=out.tsv").refusal(BAD_INPUT, "xxx", "63 bytes")
    assert not Path("out.tsv").exists()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_no_line_is_cut_between_blocks(pack: Callable) -> None:
    """Each line is one word, so a cut would show in the counts."""
    text = prose(60_000, [b"\n", b"\r\n", b"\r"])
    Path("in").write_bytes(pack(text))
    weir(*WORDCOUNT, "input=in", "output=out.tsv", "read_text.words=false", "--block", "4K")
    assert counts_in("out.tsv") == Counter(text.splitlines())


@pytest.mark.parametrize("ranks", [1, 3])
def test_files_gzip_and_pipes_give_the_same_bytes(ranks: int) -> None:
    text = prose(30_000, [b" ", b"\n", b"\r\n", b"\r"], longest=20_000)
    Path("in.txt").write_bytes(b"\xef\xbb\xbf" + text)
    Path("in.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf" + text))
    for path in ["in.txt", "in.gz", "-"]:
        graph = chains([("read_text", {"path": path}), SAVE])
        piped = ["sh", "-c", 'cat in.txt | "$@"', "sh"] if path == "-" else []
        run("run", graph, "--block", "4K", "--json", ranks=ranks, around_job=piped).result()
        assert Path("out.txt").read_bytes() == text
        Path("out.txt").unlink()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_long_line_is_refused_until_it_is_allowed(pack: Callable) -> None:
    text = b"short\n" + b"x" * 200_000 + b"\nend\n"
    Path("in").write_bytes(pack(text))
    small = ("--block", "16K")
    outcome = attempt(("read_text", {"path": "in"}), SAVE, options=small)
    outcome.refusal(BAD_INPUT, "in: the line at byte", "longest")
    execute([("read_text", {"path": "in", "longest": 200_000}), SAVE], options=small)
    assert Path("out.txt").read_bytes() == text


def test_bad_text_is_refused() -> None:
    Path("wide.txt").write_text("words", "utf-16")
    Path("cut.gz").write_bytes(gzip.compress(prose(900, [b"\n"]))[:-20])
    for path, words in [("wide.txt", "UTF-8"), ("cut.gz", "truncated"), ("absent", "no such")]:
        attempt(("read_text", {"path": path}), SAVE).refusal(BAD_INPUT, path, words)
    attempt(("range", {"rows": 3}), SAVE).refusal(BAD_INPUT, "format")
    assert not Path("out.txt").exists()


def test_a_dash_is_not_taken_for_a_file_name() -> None:
    Path("in.txt").write_text("text")
    steps = [("read_text", {"path": "in.txt"}), ("write_text", {"path": "-"})]
    attempt(*steps).refusal(BAD_INPUT, "standard output")


@pytest.mark.parametrize(("shape", "ranks"), [((900, 3), 3), ((3, 2500), 1)])
def test_formatted_numbers_read_back_exactly(shape: tuple[int, ...], ranks: int) -> None:
    arrays = {code: sample(shape, code) for code in TYPES}
    arrays["f8"][0, :3] = [np.nan, -np.inf, 5e-324]
    arrays["i8"][0, 0] = np.iinfo("i8").min
    for code, data in arrays.items():
        np.save(f"{code}.npy", data)
    lists = [
        [read(f"{code}.npy"), ("format", {"separator": "; "}), ("write_text", {"path": code})]
        for code in TYPES
    ]
    execute(*lists, options=("--block", "8K"), ranks=ranks)
    for code, data in arrays.items():
        number = float if data.dtype.kind == "f" else int
        lines = Path(code).read_text().splitlines()
        found = np.array([[number(field) for field in line.split("; ")] for line in lines], code)
        np.testing.assert_array_equal(found, data)
