import hashlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from bench.config.composer import Composer
from bench.data import spark_random
from bench.data.sources.movielens import MovieLens
from bench.data.sources.ratings_file import RatingsFile
from bench.protocols.splits.splitter import SplitSpec
from bench.support.errors import InputError
from tests.helpers import generated_ratings, load, pairs, rows_of

SPLITS = ["per_item", "per_user", "random", "coin_flip", "leave_last_out", "global_time", "kfold"]


def splitter(name, **settings):
    """The splitter that `split=NAME` gives."""
    return TypeAdapter(SplitSpec).validate_python(Composer().group("split", {"name": name} | settings))


def held_out(name, frame, seed):
    return rows_of(splitter(name, seed=seed).apply(load(frame)).test)


def movielens(name):
    return MovieLens(name=name, reader="movielens").load().interactions


@pytest.mark.slow
def test_fingerprints_of_the_split_by_item(real_data):
    def fingerprint(part):
        text = "".join(f"{user},{item}\n" for user, item, *_ in rows_of(part))
        return len(part), part.ratings.sum(), hashlib.sha256(text.encode()).hexdigest()[:16]

    split = splitter("per_item").apply(movielens("ml-100k"))
    assert fingerprint(split.train) == (75_066, 264_970, "6d82b5996f416464")
    assert fingerprint(split.test) == (24_934, 88_016, "b4f9fe6e2baacccf")
    larger = splitter("per_item").apply(movielens("ml-1m"))
    assert (len(larger.train), len(larger.test)) == (750_261, 249_948)


def test_fingerprint_of_the_coin_flip(real_data):
    train = splitter("coin_flip").apply(movielens("ml-100k")).train.compact()[0]
    assert (len(train), *train.shape, train.ratings.sum()) == (75_018, 943, 1_645, 264_488)


def test_the_streams_are_those_of_spark():
    assert spark_random.doubles(123, 3).tolist() == [0.15795279750951363, 0.648787283930924, 0.9529333503403405]
    assert spark_random.first_long(42) == 1907851442491015307
    assert spark_random.block_normals(42, 1, 1)[0] == pytest.approx(-1.0801994112716253, abs=1e-15)


def test_halves_round_to_even():
    frame = pd.DataFrame([(user, size) for size in (1, 2, 6, 10) for user in range(size)], columns=["user", "item"])
    assert splitter("per_item").apply(load(frame)).train.item_counts.tolist() == [1, 2, 4, 8]


@pytest.mark.slow
@pytest.mark.parametrize("name", SPLITS)
@given(seed=st.integers(0, 2**31 - 1), validation=st.booleans())
def test_each_row_is_in_exactly_one_part(name, seed, validation):
    data = load(generated_ratings(20, 15))
    split = splitter(name).but(seed=seed, validation=validation).apply(data)
    parts = [part for part in (split.train, split.validation, split.test) if part is not None]
    assert len(parts) == 2 + validation
    assert sorted(row for part in parts for row in rows_of(part)) == sorted(rows_of(data))


@pytest.mark.parametrize("name", SPLITS[1:])
def test_the_seed_decides_the_test_rows(name):
    assert held_out(name, generated_ratings(), seed=0) != held_out(name, generated_ratings(), seed=1)


@pytest.mark.parametrize("name", SPLITS[1:])
def test_the_order_of_the_rows_changes_no_test_row(name):
    frame = generated_ratings()
    assert held_out(name, frame, seed=0) == held_out(name, frame.sample(frac=1, random_state=1), seed=0)


def test_global_time_holds_out_the_future():
    data = load(generated_ratings())
    split = splitter("global_time", validation=True).apply(data)
    assert split.train.timestamps.max() <= split.validation.timestamps.min()
    assert split.validation.timestamps.max() <= split.test.timestamps.min()


def test_global_time_cuts_at_a_date():
    dated = splitter("global_time", date="2020-10-01").apply(load(generated_ratings()))
    assert dated.train.timestamps.max() < pd.Timestamp("2020-10-01").timestamp() <= dated.test.timestamps.min()


def test_leave_last_out_holds_out_each_users_latest_row():
    data = load(generated_ratings())
    last = splitter("leave_last_out").apply(data).test
    assert last.timestamps.tolist() == data.frame.groupby("user")["timestamp"].max().tolist()


@pytest.mark.parametrize("name", ["global_time", "leave_last_out"])
def test_splits_by_time_need_real_timestamps(name):
    with pytest.raises(InputError, match="needs real timestamps"):
        splitter(name).apply(load(generated_ratings().assign(timestamp=0)))


def test_folds_cover_every_row_once():
    data = load(generated_ratings())
    held = [row for fold in range(5) for row in rows_of(splitter("kfold", fold=fold).apply(data).test)]
    assert sorted(held) == sorted(rows_of(data))


def test_given_files_never_share_a_pair(capsys):
    files = splitter("files", train=pairs({"u": "A B"}), test=pairs({"u": "B C", "v": "A"}))
    split, _ = files.load(RatingsFile(name="file", reader="ratings_file"))
    assert [row[:2] for row in rows_of(split.test)] == [("u", "C"), ("v", "A")]
    assert split.cold_counts() == {"cold_users": 1, "cold_items": 1}
    assert "1 held-out rows repeat a pair" in capsys.readouterr().err


@pytest.mark.parametrize(("duplicates", "rating"), [("latest", 2), ("mean", 3), ("sum", 6)])
def test_repeated_pairs_follow_the_splitter(duplicates, rating, capsys):
    frame = pd.DataFrame({"user": 1, "item": ["a", "b", "a"], "rating": [2, 5, 4], "timestamp": [9, 1, 3]})
    assert rows_of(load(frame, duplicates=duplicates)) == [("1", "a", rating, 9), ("1", "b", 5, 1)]
    assert "1 rows repeat a pair" in capsys.readouterr().err


def test_the_core_is_iterative():
    # Dropping Z leaves w with one row, and dropping w leaves C with one.
    frame = pairs({"u": "A B", "v": "A B C", "w": "C Z"})
    assert [row[:2] for row in rows_of(load(frame, core=2))] == [("u", "A"), ("u", "B"), ("v", "A"), ("v", "B")]


def test_min_rating_keeps_the_rows_that_reach_it():
    assert np.unique(load(generated_ratings(), min_rating=4).ratings).tolist() == [4, 5]


@pytest.mark.parametrize("settings", [{"min_rating": 6}, {"core": 99}])
def test_filters_say_when_nothing_is_left(settings):
    with pytest.raises(InputError, match="leaves nothing"):
        load(generated_ratings(), **settings)
