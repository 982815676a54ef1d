"""Every mistake in a graph file is found before anything runs, with its line and its cure."""

from pathlib import Path

import pytest
from graphs import graph, probes  # noqa: F401
from harness import BAD_INPUT, run, snapshot

# If anything runs, `trap` ends the process with another status. Adding `sort` would run it.
GOOD = """\
variables:
  count: 10
steps:
  trap:
    filter: fragile
    inputs: numbers
    params: {how: abort, block: 0}
  numbers:
    filter: range
    params:
      rows: $count
  sorted: {filter: sort, inputs: trap}
  parts:
    filter: split
    inputs: sorted
  moved:
    filter: shift
    inputs:
      values: numbers
      amount: parts.count
    device: cpu
  save: {filter: write, inputs: moved, params: {path: out.npy}}
"""


def refused(line: int, *words: str, settings: tuple[str, ...] = (), ranks: int = 1) -> None:
    before = snapshot()
    message = run("run", "g.yaml", *settings, ranks=ranks).refusal(BAD_INPUT, *words)
    assert message.startswith(f"weir: g.yaml: line {line}: ")
    assert snapshot() == before


def test_the_graph_that_the_others_spoil_is_good() -> None:
    assert run("run", graph(GOOD), "trap.block=-1").status == 0
    assert Path("out.npy").exists()


@pytest.mark.parametrize(
    ("right", "wrong", "line", "complaint"),
    [
        ("steps:", "setps:", 3, "did you mean 'steps'"),
        ("    inputs: sorted", "    input: sorted", 15, "did you mean 'inputs'"),
        ("    device: cpu", "    colour: red", 21, "use one of filter, inputs, params"),
        ("    params:\n      rows", "    rows", 10, "'rows' belongs under 'params'"),
        ("    inputs: sorted", "    in: sorted", 15, "'in' belongs under 'inputs'"),
        ("filter: split", "filter: spilt", 14, "did you mean 'split'"),
        ("filter: split", "filter: Split", 14, "did you mean 'split'"),
        ("filter: split", "filter: [split]", 14, "the name of one filter"),
        ("    filter: split\n", "", 13, "no 'filter' key"),
        ("  parts:\n", "  my.parts:\n", 13, "cannot name a step"),
        ("  parts:\n", '  "a\\nb":\n', 13, "cannot name a step"),
        ("{filter: sort, inputs: trap}", "sort", 12, "a step takes keys"),
        ("rows: $count", "rosw: $count", 11, "did you mean 'rows'"),
        ("rows: $count", "rows:", 11, "needs a value"),
        ("rows: $count", "rows: {a: 1}", 11, "needs a value"),
        ("rows: $count", "rows: ten", 11, "'ten' is not a whole number"),
        ("count: 10", "count: ten", 11, "from a variable"),
        ("how: abort", "how: abrot", 7, "did you mean 'abort'"),
        ("how: abort, ", "", 7, "parameter 'how' is missing"),
        ("block: 0", "block: 0,1", 7, "a value with a comma needs quotes"),
        ("{how: abort, block: 0}", "how=abort", 7, "takes {NAME: VALUE"),
        ("$count", "$cuont", 11, "did you mean 'count'"),
        ("$count", "${count", 11, "is not of the form ${name}"),
        ("count: 10", "count:", 2, "add count=VALUE"),
        ("count: 10", "count: $count", 2, "unknown variable 'count'"),
        ("count: 10", "count: [1]", 2, "takes one value"),
        ("count: 10", "2nd: 10", 2, "cannot name a variable"),
        ("values: numbers", "values: nubmers", 19, "did you mean 'numbers'"),
        ("values: numbers", "value: numbers", 19, "did you mean 'values'"),
        ("values: numbers", "values: [numbers, trap]", 19, "takes one stream"),
        ("values: numbers", "values: save", 19, "'save' has no output"),
        ("      values: numbers\n", "", 18, "input 'values' is missing"),
        ("    inputs: sorted\n", "", 13, "input 'in' is missing"),
        ("inputs: sorted", "inputs: [sorted, trap]", 15, "takes 1 input, not 2"),
        ("parts.count", "parts.cuont", 20, "did you mean 'count'"),
        ("parts.count", "parts", 20, "several outputs (evens, odds, count)"),
        ("inputs: numbers", "inputs: trap", 6, "cycle: trap -> trap"),
        ("inputs: numbers", "inputs: parts.odds", 15, "sorted -> parts -> trap -> sorted"),
        ("  parts:\n", "  trap:\n", 13, "'trap' is already given on line 4"),
        ("device: cpu", "Filter: shift", 21, "already given on line 17"),
        ("device: cpu", "device: cuda", 21, "auto|cpu|gpu"),
        ("device: cpu", "device: gpu", 16, "moved"),
        ("device: cpu", "routing: roundrobin", 21, "did you mean 'round-robin'"),
        ("device: cpu", "routing: label", 16, "label"),
        ("device: cpu", "ranks: [0, 1]", 21, "no rank 1 in a job of 1"),
        ("device: cpu", "ranks: 0-99999999999", 21, "no rank 99999999999"),
        ("device: cpu", "ranks: -1", 21, "takes a list"),
        ("device: cpu", "ranks: []", 21, "needs a value"),
        ("device: cpu", "partitions: 0", 21, "from 1 to"),
        ("steps:", "results: movde\nsteps:", 3, "did you mean 'moved'"),
        ("steps:", "results: [trap, trap.out]\nsteps:", 3, "listed twice"),
        ("steps:", "plugins: [absent.so]\nsteps:", 3, "absent.so"),
        # Only the rehearsal finds these, and they come after a composite that runs.
        ("rows: $count", "rows: 9\n      type: f64", 16, "takes i64, but 'sorted' gives f64"),
        ("rows: $count", "rows: 9\n      cols: 2", 14, "column"),
        ("inputs: trap}", "inputs: trap, params: {key: 5}}", 12, "column"),
        ("out.npy", "absent/out.npy", 22, "absent/out.npy"),
        ("out.npy", "out.doc", 22, ".npy"),
        (
            "  save:",
            "  more: {filter: read, params: {path: absent.npy}}\n  save:",
            22,
            "absent.npy",
        ),
        ("  save:", "  all: {filter: range, params: {rows: 65537}}\n  save:", 22, "'write' step"),
        ("  save:", "  write: {inputs: trap, params: {path: out.npy}}\n  save:", 22, "out.npy"),
        # Not YAML
        ("    device", "\tdevice", 21, "indent with spaces, not tabs"),
        ("    device", "\xa0\xa0\xa0\xa0device", 21, "no-break spaces"),
        ("filter: split", "filter:\xa0split", 15, "no-break spaces"),
        ("variables:", "```yaml\nvariables:", 1, "backticks"),
        ("    device", "   device", 21, "indentation"),
        ("block: 0}", "block: ${count}}", 7, "write $name"),
        ("block: 0}", "block: 0", 8, "from line 7"),
        ("out.npy", '"C:\\data.npy"', 22, "single quotes"),
        ("out.npy", '"a\\0b"', 22, "NUL"),
        ("out.npy", "*name", 22, "no anchor 'name'"),
        ("out.npy", "!include x", 22, "unknown tag"),
        ("steps:", "---\nsteps:", 4, "second document"),
    ],
)
def test_a_mistake(right: str, wrong: str, line: int, complaint: str) -> None:
    assert GOOD.count(right) == 1
    graph(GOOD.replace(right, wrong))
    refused(line, complaint)


@pytest.mark.parametrize(
    ("setting", "line", "complaint"),
    [
        ("cuont=1", 1, "did you mean 'count'"),
        ("count=-1", 11, "'-1'"),
        ("number.rows=1", 3, "did you mean 'numbers'"),
        ("numbers.row=1", 8, "did you mean 'rows'"),
        ("numbers.rows=x", 8, "the setting numbers.rows"),
    ],
)
def test_a_wrong_setting(setting: str, line: int, complaint: str) -> None:
    graph(GOOD)
    refused(line, complaint, settings=(setting,))


@pytest.mark.parametrize("word", ["data.npy", "=3"])
def test_a_word_that_is_no_setting(word: str) -> None:
    run("run", graph(GOOD), word).refusal(BAD_INPUT, word, "VARIABLE=VALUE")


@pytest.mark.parametrize(
    ("data", "line", "complaint"),
    [
        (b"", 1, "not a graph file"),
        (b"# nothing\n- a\n", 2, "not a graph file"),
        (b"steps:\n  - filter: range\n", 1, "without dashes"),
        (b"variables: {}\n", 1, "needs 'steps:'"),
        (b"steps:\n  # Gr\xf6\xdfe\n", 2, "UTF-8"),
        (b"\x89HDF\r\n\x1a\n", 1, "UTF-8"),
        ("steps:\r\n\ta: 1".encode("utf-16"), 2, "not tabs"),
        (b"steps: &a {b: *a}", 1, "no anchor 'a'"),
        (b"steps: " + b"[" * 500_000, 1, "limit of 16 levels"),
        (b"steps:\n" + b"".join(b"  s%d:\n" % n for n in range(1001)), 1002, "limit of 1000"),
        (
            b"a0: &a0 x\n"
            + b"".join(b"a%d: &a%d [%s]\n" % (n + 1, n + 1, b"*a%d," % n * 9) for n in range(12)),
            6,
            "limit of 4M",
        ),
        (
            b"variables:\n  a0: xy\n"
            + b"".join(b"  a%d: %s\n" % (n + 1, b"$a%d" % n * 10) for n in range(30)),
            9,
            "limit of 4M",
        ),
    ],
    ids=lambda value: "text" if isinstance(value, bytes) else None,
)
def test_a_file_that_is_no_graph_or_past_a_limit(data: bytes, line: int, complaint: str) -> None:
    Path("g.yaml").write_bytes(data)
    refused(line, complaint)


@pytest.mark.parametrize(
    ("path", "complaint"),
    [("absent.yaml", "No such file"), (".", "directory"), ("/dev/zero", "the limit is 1M")],
)
def test_a_file_that_cannot_be_read(path: str, complaint: str) -> None:
    run("run", path).refusal(BAD_INPUT, path, complaint)


@pytest.mark.parametrize(
    ("right", "wrong", "line"), [("split", "spilt", 14), ("out.npy", "absent/out.npy", 22)]
)
def test_three_ranks_refuse_as_one(right: str, wrong: str, line: int) -> None:
    graph(GOOD.replace(right, wrong))
    refused(line, wrong, ranks=3)
