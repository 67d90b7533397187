"""Columns as numbers, against hand calculations."""

import numpy as np
import pandas as pd
import pytest

from bench.data.features.kinds import kind_of
from bench.data.features.table import FeatureTable
from bench.support.errors import InputError

IDS = np.array(["a", "b", "c"], dtype=object)


def vectors(cells, kind=None, ids=IDS):
    return FeatureTable("user", pd.DataFrame({"x": cells}, index=IDS), {"x": kind}).vectors(ids).toarray()


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([1.5, 2, None], "number"),
        (pd.to_datetime(["2024-01-01", "2024-02-01", None]), "number"),
        (pd.array([True, False, None], dtype="boolean"), "boolean"),
        (["New York", "New York", "New York", "San Jose", "San Jose"], "category"),
        (["10115", "K1A0B1", ""], "category"),
        (["a|b", "b", ""], "list"),
        ([["a"], ["a", "b"], None], "list"),
        ([[7], [7, 9], []], "list"),
        ([[0.5, 1], [2, 3], None], "vector"),
        (["A tale of two cities", "Moby Dick", "Emma"], "text"),
        (["[0.5, 1]", "[2 -3e-2]", ""], "vector"),
        (["0.5 1", "2.0 3", ""], "vector"),
        (["['a b', 'c']", "[]", ""], "list"),
        (["2024-01-31", "2024-02-01 10:00:00Z", ""], "number"),
        ([{"w": 2}, {}, None], "counts"),
    ],
)
def test_a_columns_kind(cells, kind):
    assert kind_of(pd.Series(cells)) == kind


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([1, 3, None], [[-1], [1], [0]]),
        (pd.array([True, False, None], dtype="boolean"), [[1], [0], [0]]),
        (["2024-01-01", "2024-01-03", ""], [[-1], [1], [0]]),
        (["[0.5, -2]", "[3, 4]", ""], [[0.5, -2], [3, 4], [0, 0]]),
        (["31.01.2024", "02.02.2024", ""], [[-1], [1], [0]]),
        (["Jan 31, 2024", "Feb 2, 2024", ""], [[-1], [1], [0]]),
        (["1813-01-28", "1851-10-18", ""], [[-1], [1], [0]]),
        (["Bern", "BERN", ""], [[1], [1], [0]]),
        (["red", "blue", ""], [[0, 1], [1, 0], [0, 0]]),
        (["x|y", "y", ""], [[1, 1], [0, 1], [0, 0]]),
        ([["x", "y"], ["y"], None], [[1, 1], [0, 1], [0, 0]]),
        ([[0.5, -2], [3, 4], None], [[0.5, -2], [3, 4], [0, 0]]),
        ([{"v": 4, "w": 1}, {"v": 1}, {}], [[1, 1], [0.25, 0], [0, 0]]),
    ],
)
def test_each_kind_as_numbers(cells, expected):
    assert vectors(cells).tolist() == expected


def test_text_is_tfidf():
    in_one, in_two = 1 + np.log(4 / 2), 1 + np.log(4 / 3)
    first, second, empty = vectors(["Red apple", "red", ""], "text")
    assert first == pytest.approx(np.array([in_one, in_two]) / np.hypot(in_one, in_two))
    assert second.tolist() == [0, 1]
    assert not empty.any()


def test_a_guessed_kind_is_said_and_a_stated_one_is_not(capsys):
    vectors([10, 20, 10])
    assert "take x as number. To overrule that" in capsys.readouterr().err
    vectors([10, 20, 10], "number")
    assert capsys.readouterr().err == ""


def test_a_stated_kind_overrules_the_guess():
    assert vectors([10, 20, 10], "category").tolist() == [[1, 0], [0, 1], [1, 0]]


def test_an_ids_vector_does_not_depend_on_the_others_that_are_asked_for():
    assert vectors([1, 3, 8], ids=np.array(["c", "unknown"], dtype=object)).tolist() == [[vectors([1, 3, 8])[2]], [0]]


@pytest.mark.parametrize(
    ("cells", "kind", "cause"),
    [
        (["01/02/2024", "03/04/2024", ""], None, "two formats"),
        ([[0.5], [0.5, 1], None], None, "lengths"),
        (["a", "b", "c"], "number", "cannot be taken as number"),
    ],
)
def test_a_column_that_is_not_of_its_kind_is_refused(cells, kind, cause):
    with pytest.raises(InputError, match=cause):
        vectors(cells, kind)


def test_the_digest_sees_the_middle_of_a_long_vector():
    long, changed = np.zeros(5_000), np.zeros(5_000)
    changed[2_500] = 1
    digests = {FeatureTable("item", pd.DataFrame({"x": [cell]}, index=["a"])).digest for cell in (long, changed)}
    assert len(digests) == 2
