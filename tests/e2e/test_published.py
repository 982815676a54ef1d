"""Real matrices with known eigenvalues, on several rank counts."""

import pytest
from harness import BAD_INPUT, data_file, run, weir
from reference import PUBLISHED_MATRICES, assert_pairs, assert_values, published, read_matrix

every_matrix = pytest.mark.parametrize("name", PUBLISHED_MATRICES)


@every_matrix
@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_the_values(name: str, ranks: int) -> None:
    words, expected = published(name)
    result = weir("eig", *words, "-o", "pairs.h5", ranks=ranks)
    assert_values(result, expected)
    assert_pairs("pairs.h5", read_matrix(data_file(name)), result)


@every_matrix
@pytest.mark.parametrize("method", ["lanczos", "lobpcg"])
def test_each_method_from_a_store(name: str, method: str) -> None:
    (text, *options), expected = published(name)
    weir("convert", text, "-o", "a.h5")
    assert_values(weir("eig", "a.h5", *options, "--method", method), expected)


@pytest.mark.parametrize("ranks", [1, 3])
def test_an_unsymmetric_matrix_is_refused(ranks: int) -> None:
    outcome = run("eig", data_file("west0479.mtx"), ranks=ranks)
    outcome.refusal(BAD_INPUT, "west0479.mtx", "symmetric")
