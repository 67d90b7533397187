"""Rules that hold for every split. The splits are read from conf/split, so a new one is covered."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bench.commands.run import RunSettings
from bench.config.composer import Composer
from bench.data.sources.ratings_file import RatingsFile
from bench.data.streams import row_hashes
from bench.evaluation.sampled import among_candidates
from bench.fitting.fitted_model import FittedModel
from bench.fitting.ties import TieOrder
from bench.fitting.validation import validation_score
from bench.protocols.export import export_split
from bench.protocols.splits.at_moments import AtMoments
from bench.protocols.splits.by_time import ByTime
from bench.protocols.splits.given import GivenParts
from bench.support.errors import InputError
from bench.support.locations import config_names
from bench.support.validating import typed
from tests.helpers import pairs, rows_of
from tests.protocols.test_splits import splitter

DAY, START = 86_400, 1_735_689_600  # 2025-01-01
SPLITS = sorted(config_names("split"))
CUT_HERE = [name for name in SPLITS if name not in ("files", "published")]
BY_TIME = [name for name in CUT_HERE if isinstance(splitter(name), ByTime)]
# The cut of the others goes by the times alone, which test_logs.py holds against pandas.
BY_ROWS = [name for name in BY_TIME if not isinstance(splitter(name), AtMoments)]
FILTERS_OF_SINGLE_PAIRS = [
    *({"duplicates": duplicates} for duplicates in ("latest", "mean", "sum")),
    {"min_rating": 3},
    {"duplicates": "sum", "min_rating": 4},
]
FILTERS = [
    *FILTERS_OF_SINGLE_PAIRS,
    {"duplicates": "keep"},
    {"item_core": 8},
    {"core": 5},
    {"duplicates": "keep", "core": 5, "min_rating": 2},
]


class WithPublishedParts(RatingsFile):
    def read_parts(self):
        return [self.read_file(part) for part in train_and_test(self.path)], self.read().provenance


def train_and_test(frame):
    """A fifth of the rows is the test, whatever their order and their ids."""
    is_test = frame["draw"] < 0.2
    return frame[~is_test], frame[is_test]


def window_of(frame):
    """The last fifth of the time, or the last of a few days."""
    first, last = frame["timestamp"].min(), frame["timestamp"].max()
    days = (last - first) / DAY / 5 if frame["timestamp"].nunique() > 5 else 1
    return {"days": days, "end": str(pd.Timestamp(last + 1, unit="s"))}


def prepared(frame, name, splits=1, filters=None, split=None, **options):
    dataset = {"path": frame} | (filters or {})
    split = {"name": name} | (split or {})
    if name == "time_windows":
        split = window_of(frame) | split
    if dataset.get("duplicates") == "keep" and "exclude_seen" not in options:
        options["repeats"] = False
    if name == "files" and "train" not in split:
        split |= dict(zip(("train", "test"), train_and_test(frame), strict=True))
    if name == "files":
        dataset = {"name": "file"} | (filters or {})
    settings = typed(RunSettings, Composer().command("run", {"dataset": dataset, "split": split, **options}.items()))
    ratings = WithPublishedParts(**dict(settings.dataset)) if name == "published" else settings.dataset
    return settings.prepare(ratings, splits)[0]


def log(users, items, rows_each, seed=0, days=None, repeats=False):
    """Low ids are the popular ones. Every row has a time of its own, unless `days` rounds them."""
    generator = np.random.default_rng(seed)
    weights = 1 / (np.arange(items) + 5)
    chosen = [generator.choice(items, rows_each, replace=repeats, p=weights / weights.sum()) for _ in range(users)]
    size = users * rows_each
    times = generator.permutation(size) * 60 if days is None else generator.integers(0, days, size) * DAY
    columns = {"user": np.repeat(np.arange(users), rows_each), "item": np.concatenate(chosen)}
    columns |= {"rating": generator.integers(1, 6, size), "timestamp": START + times, "draw": generator.random(size)}
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def many_users():
    return log(1_500, 120, 12, days=4)


class Constant:
    def __init__(self, items):
        self.scores = np.zeros(items)

    def score(self, users):
        return np.tile(self.scores, (len(users), 1))

    def score_histories(self, histories):
        return self.score(histories.user_ids)


def constant_model(split):
    return FittedModel(Constant(int(((split.train.item_counts > 0) | split.is_new_item).sum())), split, 1)


def assert_at_chance(outputs):
    """Held-out rows are among the first ten as often as any candidate is."""
    ranked = ~np.isnan(outputs.held_places)
    candidates = 2 * outputs.held_ranks[ranked] - 1  # all tie, so each has the middle rank
    chance = (10 / candidates).mean()
    noise = np.sqrt(chance * (1 - chance) / ranked.sum())
    assert (outputs.held_places[ranked] <= 10).mean() == pytest.approx(chance, abs=4 * noise)


def test_the_lists_of_splits_leave_none_out():
    assert set(BY_TIME) >= {"global_time", "leave_last_out", "next_item"}
    assert not any(isinstance(splitter(name), GivenParts) for name in CUT_HERE)


# Later rows change nothing before them


WITH_A_LATER_REPEAT = pd.DataFrame(
    {
        "user": list("aabbab"),
        "item": list("xyxyxz"),
        "timestamp": ["2025-01-01", "2025-01-02", "2025-01-03", "2025-01-04", "2025-03-01", "2025-03-02"],
    }
)


def test_a_pair_that_comes_again_later_keeps_its_training_row():
    train = prepared(WITH_A_LATER_REPEAT, "global_time", split={"date": "2025-02-01"}).split.train
    assert sorted(rows_of(train))[0] == ("a", "x", 1, START) and len(train) == 4


def test_a_later_repeat_is_left_out_of_the_test_part():
    data = prepared(WITH_A_LATER_REPEAT, "global_time", split={"date": "2025-02-01"})
    assert [row[:2] for row in rows_of(data.split.test)] == [("b", "z")]
    assert "1 held-out rows left out as repeats" in data.in_words(ranks=True)


def test_a_future_of_repeats_alone_is_refused():
    with pytest.raises(InputError, match="leaves the test part empty"):
        prepared(WITH_A_LATER_REPEAT[:5], "global_time", split={"date": "2025-02-01"})


def merged_and_filtered(frame, duplicates="latest", min_rating=0, item_core=0, core=0):
    """The oracle, in pandas."""
    if duplicates != "keep":
        rating = "last" if duplicates == "latest" else duplicates
        by_pair = frame.sort_values("timestamp").groupby(["user", "item"], as_index=False)
        frame = by_pair.agg({"rating": rating, "timestamp": "max"})
    frame = frame[frame["rating"] >= min_rating]
    frame = frame[frame.groupby("item")["user"].transform("size") >= item_core]
    while True:
        fewest = np.minimum(*(frame.groupby(key)["rating"].transform("size") for key in ("user", "item")))
        if (fewest >= core).all():
            return sorted((str(row.user), str(row.item), row.rating, row.timestamp) for row in frame.itertuples())
        frame = frame[fewest >= core]


def rows_before(frame, held_out, name):
    """The rows before the first row of a held-out pair: of any user under global_time, otherwise of their own."""
    held_pairs = pd.MultiIndex.from_tuples([(int(user), int(item)) for user, item, *_ in rows_of(held_out)])
    held = frame[pd.MultiIndex.from_frame(frame[["user", "item"]]).isin(held_pairs)]
    if name == "global_time":
        return frame[frame["timestamp"] < held["timestamp"].min()]
    return frame[~(frame["timestamp"] >= frame["user"].map(held.groupby("user")["timestamp"].min()))]


@pytest.mark.parametrize("name", BY_ROWS)
@pytest.mark.parametrize("filters", FILTERS_OF_SINGLE_PAIRS)
def test_each_training_part_is_made_of_the_rows_before_its_cut_alone(name, filters):
    frame = log(40, 30, 20, repeats=True)
    data = prepared(frame, name, filters=filters, split={"validation": False})
    before_test = rows_before(frame, data.split.test, name)
    assert sorted(rows_of(data.split.train)) == merged_and_filtered(before_test, **filters)
    for split in (data.splitter.with_validation(data.split), data.for_trials(None).split):
        before_validation = rows_before(before_test, split.validation, name)
        assert sorted(rows_of(split.train)) == merged_and_filtered(before_validation, **filters)


@pytest.mark.parametrize("filters", FILTERS)
def test_rows_after_a_date_change_nothing_before_it(filters):
    past = log(40, 30, 20, repeats=True)
    futures = [log(users, 35, 6, seed, repeats=True) for users, seed in ((45, 1), (30, 2))]
    frames = [pd.concat([past, future.assign(timestamp=future["timestamp"] + 60 * DAY)]) for future in futures]
    first, second = (prepared(frame, "global_time", 1, filters, {"date": "2025-02-01"}) for frame in frames)
    assert rows_of(first.split.train) == rows_of(second.split.train)
    assert sorted(rows_of(first.split.train)) == merged_and_filtered(past, **filters)
    assert rows_of(first.for_trials(None).split.train) == rows_of(second.for_trials(None).split.train)


@pytest.mark.parametrize("name", BY_TIME)
@pytest.mark.parametrize("filters", [{"item_core": 12}, {"core": 7}])
@pytest.mark.parametrize("validation", [False, True])
def test_a_core_counts_no_held_out_row(name, filters, validation):
    frame = log(60, 90, 24)
    whole = prepared(frame, name, split={"validation": validation}).split
    core = prepared(frame, name, filters=filters, split={"validation": validation}).split
    known = frame[frame["timestamp"].isin(whole.train.timestamps)]
    assert sorted(rows_of(core.train)) == merged_and_filtered(known, **filters) != sorted(rows_of(whole.train))
    assert core.cold_counts()["cold_items"] == 0


@pytest.mark.parametrize("name", [*BY_TIME, "files"])
def test_a_core_of_all_rows_can_be_asked_for(name):
    frame = log(60, 40, 16)
    split = prepared(frame, name, 1, {"item_core": 15}, {"filter_on": "all"}).split
    assert sorted(rows_of(split.known.followed_by(split.test))) == merged_and_filtered(frame, item_core=15)


@pytest.mark.parametrize("filters", [{"item_core": 12}, {"core": 10}])
def test_a_test_file_changes_no_training_row(filters):
    frame = log(60, 40, 16)
    train = prepared(frame, "files", filters=filters).split.train
    assert sorted(rows_of(train)) == merged_and_filtered(train_and_test(frame)[0], **filters)


@pytest.mark.parametrize("ties", ["seed", "file"])
def test_a_repeat_is_no_next_item_in_data_without_times(ties):
    split = prepared(pairs({"u": "A B C D A B"}), "next_item", split={"ties": ties}).split
    assert [[row[1] for row in rows_of(part)] for part in (split.validation, split.test)] == [["C"], ["D"]]
    assert split.train.item_ids[split.train.sequences[0]].tolist() == ["A", "B"]


@pytest.mark.slow
@pytest.mark.parametrize("name", SPLITS)
@pytest.mark.parametrize("duplicates", ["latest", "sum", "keep"])
def test_no_held_out_row_repeats_a_known_pair(name, duplicates):
    data = prepared(log(40, 30, 20, days=5, repeats=True), name, filters={"duplicates": duplicates})
    for split in (data.split, data.for_trials(None).split):
        assert not {row[:2] for row in rows_of(split.test)} & {row[:2] for row in rows_of(split.known)}


@pytest.mark.parametrize("name", SPLITS)
@pytest.mark.parametrize("filters", [{}, {"duplicates": "mean"}, {"duplicates": "keep"}, {"core": 5}])
def test_refitting_gives_back_the_whole_training_part(name, filters):
    data = prepared(log(40, 30, 20, days=5, repeats=True), name, 1, filters, {"validation": False})
    assert rows_of(data.splitter.with_validation(data.split).refitted.train) == rows_of(data.split.train)


# Copies of known rows


def test_of_repeats_only_the_copy_of_a_training_row_is_left_out():
    train = pairs({"u": "A B C"}).assign(timestamp=[1, 2, 3])
    test = pairs({"u": "A B D"}).assign(timestamp=[1, 9, 9])
    data = prepared(None, "files", 1, {"duplicates": "keep"}, {"train": train, "test": test}, exclude_seen=False)
    assert [row[1] for row in rows_of(data.split.test)] == ["B", "D"]
    assert data.provenance.held_out_repeats == 1


@pytest.mark.parametrize("name", SPLITS)
def test_a_row_that_was_logged_twice_is_never_on_both_sides(name):
    frame = log(40, 30, 20, repeats=True)
    twice = pd.concat([frame, frame[::2].assign(draw=lambda copies: 1 - copies["draw"])])
    data = prepared(twice, name, filters={"duplicates": "keep"}, exclude_seen=False)
    for split in (data.split, data.for_trials(None).split):
        assert not set(rows_of(split.test)) & set(rows_of(split.known))
        repeats = {row[:2] for row in rows_of(split.test)} & {row[:2] for row in rows_of(split.known)}
        assert bool(repeats) == (name != "held_out_items")  # there, all rows of an item lie on one side


# A constant scorer is at chance


def test_new_items_cannot_be_sampled_by_popularity(many_users):
    with pytest.raises(InputError, match="only new ones are available"):
        prepared(many_users, "held_out_items", candidates="popular")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "candidates"),
    sorted(set(product(SPLITS, ["all", "uniform", "popular"])) - {("held_out_items", "popular")}),
)
def test_a_constant_scorer_is_at_chance(many_users, name, candidates):
    split = prepared(
        many_users, name, candidates={"name": candidates} | ({} if candidates == "all" else {"count": 40})
    ).split
    outputs = constant_model(split).rank(split, 10, everyone=False)
    assert_at_chance(outputs if candidates == "all" else among_candidates(outputs, split))


@pytest.mark.parametrize("name", SPLITS)
def test_validate_gives_a_constant_scorer_the_score_of_chance(many_users, name):
    split = prepared(many_users, name, split={"validation": True}).split
    relevant = split.validation.user_counts
    candidates = (120 - split.on_validation.known.user_counts)[relevant > 0]
    if name == "held_out_items":
        candidates = np.count_nonzero(split.validation.item_counts)
    gains = np.cumsum(1 / np.log2(np.arange(2, 12)))
    relevant = relevant[relevant > 0]
    chance = (relevant / candidates * gains[-1] / gains[np.minimum(relevant, 10) - 1]).mean()
    assert validation_score(constant_model(split)) == pytest.approx(chance, abs=4 * 0.15 / np.sqrt(len(relevant)))


@pytest.mark.parametrize(
    ("options", "is_by_id"),
    [
        ({}, False),
        ({"ties": "id"}, True),
        ({"convention": "paper"}, True),
        ({"convention": "lenskit"}, True),
        ({"convention": "paper", "ties": "seed"}, False),
    ],
)
def test_ties_follow_the_convention_unless_overruled(options, is_by_id):
    split = prepared(log(30, 60, 10), "per_user", **options).split
    outputs = constant_model(split).rank(split, 10, everyone=True, by_id_too=True)
    if split.ties_by_id:  # a fit holds both orders, and its evaluation chooses
        outputs = outputs.with_ties_by_id()
    assert (np.diff(outputs.lists) > 0).all() == is_by_id


# Ids and the file's order


def hit_rate_of_popularity(frame, name):
    """Of a model that only tells the more popular half of the items from the rest, so that many tie."""
    split = prepared(frame, name).split
    fitted = constant_model(split)
    fitted.recommender.scores = (fitted.train.item_counts > np.median(fitted.train.item_counts)).astype(float)
    places = fitted.rank(split, 10, everyone=False).held_places
    return (places <= 10).mean(), len(places)


@pytest.mark.parametrize("name", SPLITS)
def test_renaming_and_reordering_move_a_result_by_noise_alone(many_users, name):
    renamed = many_users.assign(user="u" + many_users["user"].astype(str), item=999 - many_users["item"])
    rate, rows = hit_rate_of_popularity(many_users.sort_values(["user", "item"]), name)
    other_rate, _ = hit_rate_of_popularity(renamed.sample(frac=1, random_state=0), name)
    assert other_rate == pytest.approx(rate, abs=4 * np.sqrt(2 * rate * (1 - rate) / rows))


@pytest.mark.parametrize("name", [name for name in CUT_HERE if name != "per_item"])
@pytest.mark.parametrize("validation", [False, True])
def test_training_rows_come_in_a_shuffle_that_the_files_order_does_not_change(name, validation):
    frame = log(100, 40, 12, days=30).sort_values(["user", "item"])
    split, of_reversed = (prepared(rows, name, split={"validation": validation}).split for rows in (frame, frame[::-1]))
    assert rows_of(split.train) == rows_of(of_reversed.train)
    for train in (split.train, split.refitted.train):
        for column in (train.users, train.items, train.timestamps):
            assert abs(stats.spearmanr(np.arange(len(train)), column).statistic) < 4 / np.sqrt(len(train))


@pytest.mark.parametrize("name", SPLITS)
def test_shuffling_the_training_rows_changes_no_test_row(name):
    frame = log(30, 40, 12, days=5)
    plain, shuffled = (prepared(frame, name, split={"shuffle_train": choice}).split for choice in (False, True))
    assert rows_of(plain.test) == rows_of(shuffled.test) and rows_of(plain.train) != rows_of(shuffled.train)


def sequences_of(part):
    return {user: part.item_ids[items].tolist() for user, items in zip(part.user_ids, part.sequences, strict=True)}


@pytest.mark.parametrize("name", [name for name in SPLITS if name not in BY_TIME or name == "next_item"])
@pytest.mark.parametrize("shuffle_train", [False, True])
def test_without_timestamps_sequences_follow_the_file(name, shuffle_train, tmp_path):
    frame = log(30, 40, 12).drop(columns="timestamp")
    data = prepared(frame, name, split={"validation": True, "shuffle_train": shuffle_train})
    in_file = {str(user): [str(item) for item in items] for user, items in frame.groupby("user")["item"]}
    export_split(data.split, tmp_path, "csv", False)
    exported = pd.read_csv(tmp_path / "train.csv", dtype=str).groupby("user")["item"].agg(list).to_dict()
    parts = (data.split.train, data.split.refitted.train, data.for_trials(None).split.train)
    for sequences in (*map(sequences_of, parts), exported):
        assert all(items == [item for item in in_file[user] if item in items] for user, items in sequences.items())


@pytest.mark.parametrize("name", CUT_HERE)
def test_rows_of_one_time_are_in_no_order_of_ids(many_users, name):
    train = prepared(many_users.sort_values(["user", "item"]), name).split.train
    order = train.sequence_order()[0]
    at_one_time = (np.diff(train.users[order]) == 0) & (np.diff(train.timestamps[order]) == 0)
    assert (np.diff(train.items[order])[at_one_time] > 0).mean() == pytest.approx(0.5, abs=0.03)


# Random streams


@pytest.mark.parametrize("name", SPLITS)
def test_streams_are_independent_though_their_seeds_are_equal(many_users, name):
    data = prepared(many_users, name, split={"seed": 7}, candidates={"name": "uniform", "count": 20, "seed": 7})
    split = data.split
    ties = TieOrder.of(split.test.user_ids, split.test.item_ids, split.tie_seed)
    train_keys = ties.keys(split.train.users, split.train.items)
    # Each of these is uniform unless two streams share their numbers.
    for keys in (
        ties.keys(split.test.users, split.test.items),
        ties.keys(*split.negatives.nonzero()),
        train_keys[: len(train_keys) // 10],
        row_hashes(split.test, 7),
    ):
        assert stats.kstest(keys / 2**64, "uniform").pvalue > 1e-4


@pytest.mark.parametrize("name", SPLITS)
def test_the_validated_users_are_not_drawn_by_the_splits_generator(name):
    data = prepared(log(400, 40, 12), name)
    everyone, sample = (data.for_trials(users).split.test for users in (None, 20))
    by_the_split = np.random.RandomState(data.splitter.seed).permutation(np.flatnonzero(everyone.user_counts))[:20]
    assert len(set(sample.users)) == 20 and len(set(sample.users) & set(by_the_split)) < 14


# The validation part of a given split


@pytest.mark.parametrize("has_times", [False, True])
def test_the_latest_rows_of_a_training_file_are_its_validation_part(has_times):
    train, test = pairs({"u": "C A E B D", "v": "B D A E C"}), pairs({"u": "F", "v": "F"})
    if has_times:
        train, test = train.assign(timestamp=np.arange(10))[::-1], test.assign(timestamp=99)
    split = prepared(None, "files", split={"train": train, "test": test, "validation": True}).split
    assert [row[:2] for row in rows_of(split.validation)] == [("u", "D"), ("v", "C")]
    assert sequences_of(split.train) == {"u": list("CAEB"), "v": list("BDAE")}
    assert split.by_history and sequences_of(split.known) == {"u": list("CAEBD"), "v": list("BDAEC")}


def test_a_file_that_is_merely_sorted_by_id_gives_a_random_validation_part():
    frame = log(200, 40, 12).drop(columns="timestamp").sort_values(["user", "item"])
    split = prepared(frame, "files", split={"validation": True}).split
    assert split.validation.items.mean() == pytest.approx(split.train.items.mean(), abs=2) and not split.by_history


def test_a_repeat_moves_no_row_of_a_training_file_into_its_validation_part():
    files = {"train": pairs({"u": "C A E B D C"}), "test": pairs({"u": "F"}), "validation": True}
    split = prepared(None, "files", split=files).split
    assert sequences_of(split.train) == {"u": list("CAEB")} and rows_of(split.validation)[0][1] == "D"


# Several splits


@pytest.mark.parametrize("name", BY_ROWS)
def test_splits_by_time_that_share_most_test_rows_are_refused(name):
    with pytest.raises(InputError, match=r"only orders equal times.* share \d+ of \d+"):
        prepared(log(100, 40, 12, days=20), name, splits=3)
