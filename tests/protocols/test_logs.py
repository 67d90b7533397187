"""Windows, baskets, events and repeats, each against pandas or a hand calculation."""

import numpy as np
import pandas as pd
import pytest

from bench.commands.run import RunSettings
from bench.config.composer import Composer
from bench.fitting.training_rows import training_rows
from bench.support.errors import InputError
from bench.support.locations import config_names
from bench.support.validating import typed
from perf.generate import shop_events
from tests.helpers import rows_of

WEIGHTS = {"view": 1, "cart": 3, "purchase": 5}
SHOP = shop_events(3_000, 80, 60)
CUT_HERE = [name for name in config_names("split") if name not in ("files", "published")]


def prepare(frame, split, splits=1, dataset=None, **options):
    keys = {"dataset": {"path": frame} | (dataset or {}), "split": split, **options}
    settings = typed(RunSettings, Composer().command("run", keys.items()))
    return settings.prepare(settings.dataset, splits)


def shop(split, splits=1, frame=SHOP, **options):
    return prepare(frame, split, splits, {"weights": WEIGHTS}, relevant_events=["purchase"], **options)


def pairs_of(rows):
    if isinstance(rows, pd.DataFrame):
        return set(zip(rows["user"].astype(str), rows["item"].astype(str), strict=True))
    return {row[:2] for row in rows_of(rows)}


def as_trained(split):
    rows = rows_of(training_rows(split, with_new_users=False).train)
    return sorted(row[:3] for row in rows)


def summed_weights(frame):
    sums = frame["event"].map(WEIGHTS).astype(float).groupby([frame["user"], frame["item"]]).sum()
    return sorted((str(user), str(item), weight) for (user, item), weight in sums.items())


def log(text):
    """Lines of user, item, event and a day of January 2025."""
    frame = pd.DataFrame([line.split() for line in text.split(";")], columns=["user", "item", "event", "day"])
    return frame.assign(timestamp="2025-01-" + frame.pop("day").str.zfill(2))


def test_windows_equal_a_cut_in_pandas():
    windows = shop("time_windows", splits=3)
    for data, start in zip(windows, pd.date_range("2025-04-01", periods=3, freq="30D"), strict=True):
        past = SHOP[SHOP["timestamp"] < start]
        window = SHOP[SHOP["timestamp"].between(start, start + pd.Timedelta(days=30), inclusive="left")]
        bought = pairs_of(past[past["event"] == "purchase"])
        assert as_trained(data.split) == summed_weights(past)
        assert pairs_of(data.split.test) == pairs_of(window[window["event"] == "purchase"]) - bought


def test_a_window_is_the_same_alone_and_whatever_comes_after_it():
    in_backtest = shop("time_windows", splits=3)[0].split
    (alone,) = shop({"name": "time_windows", "end": "2025-05-01"}, frame=SHOP[SHOP["timestamp"] < "2025-05-09"])
    assert alone.split.ranking_digest == in_backtest.ranking_digest


def test_tuning_validates_on_the_window_before():
    earlier, later = shop("time_windows", splits=2)
    trial = later.for_trials(None).split
    assert as_trained(trial) == as_trained(earlier.split) and pairs_of(trial.test) == pairs_of(earlier.split.test)


def test_a_window_holds_its_first_moment_and_not_its_end():
    frame = log("u A view 1; u B view 8; u C view 9; u D view 10")
    split = prepare(frame, {"name": "time_windows", "days": 2, "end": "2025-01-10"})[0].split
    assert pairs_of(split.train) == {("u", "A")} and pairs_of(split.test) == {("u", "B"), ("u", "C")}


@pytest.mark.parametrize(
    ("split", "splits", "fault"),
    [
        ({"name": "time_windows", "days": 3}, 2, "holds no row"),
        ({"name": "time_windows", "end": "2026-01-01"}, 1, "holds no row"),
        ({"name": "time_windows"}, 1, "no row before it"),
        ({"name": "time_windows", "days": 1, "end": "2025-01-20"}, 1, "is empty"),
        ({"name": "global_time", "date": "2025-02-01"}, 1, "holds no row"),
        ({"name": "global_time", "date": "2025-01-05", "end": "2025-01-04"}, 1, "holds no row"),
        ({"name": "global_time", "date": "2024-01-01"}, 1, "no row before it"),
        ({"name": "global_time", "end": "2024-01-01"}, 1, "No row lies before"),
    ],
)
def test_a_window_that_cannot_be_tested_names_the_dates_of_the_data(split, splits, fault):
    with pytest.raises(InputError, match=fault) as error:
        prepare(log("u A view 1; u B view 2; u A view 19; u C view 20"), split, splits)
    assert "2025-01-01 to 2025-01-20" in str(error.value)


@pytest.mark.parametrize("keys", [{"date": "2025-04-01"}, {"test_share": 0.3}])
def test_global_time_ignores_the_rows_from_its_end_on(keys):
    (ended,) = shop({"name": "global_time", "end": "2025-05-01"} | keys)
    (cut_by_hand,) = shop({"name": "global_time"} | keys, frame=SHOP[SHOP["timestamp"] < "2025-05-01"])
    assert ended.split.digest == cut_by_hand.split.digest


@pytest.mark.parametrize("name", [name for name in CUT_HERE if name != "held_out_items"])
def test_only_purchases_are_tested_and_an_item_that_was_viewed_can_be_one(name):
    (data,) = shop(name)
    purchases = pairs_of(SHOP[SHOP["event"] == "purchase"])
    for split in (data.split, data.for_trials(None).split):
        assert pairs_of(split.test) <= purchases and pairs_of(split.test) & pairs_of(split.known)
        assert not split.seen[split.test.users, split.test.items].any()
        users, items = split.seen.nonzero()
        seen = set(zip(split.test.user_ids[users], split.test.item_ids[items], strict=True))
        assert seen and seen <= purchases


@pytest.mark.parametrize("name", ["leave_last_out", "next_item", "next_basket"])
def test_the_last_purchase_is_tested_and_later_views_are_in_no_part(name):
    frame = log("u A view 1; u B view 2; u B purchase 3; u C view 4; v A view 1; v C view 2")
    split = shop({"name": name, "validation": False}, frame=frame)[0].split
    assert pairs_of(split.test) == {("u", "B")}
    assert as_trained(split) == [("u", "A", 1), ("u", "B", 1), ("v", "A", 1), ("v", "C", 1)]


def test_events_are_told_apart_whatever_their_spelling():
    frame = SHOP.rename(columns={"event": "Event Type"})
    frame["Event Type"] = np.where(
        frame.index % 2, frame["Event Type"].str.upper(), " " + frame["Event Type"].astype(str)
    )
    assert shop("time_windows", frame=frame)[0].split.digest == shop("time_windows")[0].split.digest


def test_a_weight_of_zero_leaves_rows_out():
    split = prepare(SHOP, "time_windows", dataset={"weights": WEIGHTS | {"view": 0}})[0].split
    without = prepare(SHOP[SHOP["event"] != "view"], "time_windows", dataset={"weights": WEIGHTS})[0].split
    assert split.digest == without.digest


def test_files_of_events_keep_a_purchase_after_a_view():
    files = {"name": "files", "train": log("u A view 1; u B purchase 2"), "test": log("u A purchase 3; u C view 4")}
    assert pairs_of(shop(files, frame=None)[0].split.test) == {("u", "A")}


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        ({"weights": {"view": 1, "purchase": 5}}, {}, r"row \d+: 'cart' in 'event' has no weight"),
        ({"weights": WEIGHTS | {"view": -1}}, {}, "weights"),
        ({"weights": WEIGHTS | {"VIEW": 2}}, {}, "two weights"),
        ({"weights": WEIGHTS, "rating": "item"}, {}, "not both"),
        ({"weights": WEIGHTS, "event": "kind"}, {}, "no column 'kind'"),
        ({"event": "event"}, {}, "needs dataset.weights"),
        ({}, {"relevant_events": ["purchse"]}, "Did you mean 'purchase'"),
        ({"weights": WEIGHTS | {"cart": 0}}, {"relevant_events": "cart"}, "weight above 0"),
        ({"duplicates": "keep"}, {}, "repeats=true"),
        ({}, {"exclude_seen": False}, "repeats=true"),
        ({"duplicates": "sum"}, {"repeats": True}, "does not go with"),
        ({}, {"repeats": True, "exclude_seen": True}, "does not go with"),
        ({"duplicates": "keep"}, {"repeats": False, "exclude_seen": False}, "Leave repeats=false out"),
    ],
)
def test_bad_settings_are_refused(dataset, options, message):
    with pytest.raises(InputError, match=message):
        prepare(SHOP, "time_windows", 1, dataset, **options)


def test_one_key_turns_repeats_on():
    by_one_key = prepare(SHOP, "next_basket", repeats=True)[0].split
    by_two = prepare(SHOP, "next_basket", 1, {"duplicates": "keep"}, exclude_seen=False)[0].split
    assert by_one_key.identity == by_two.identity and by_one_key.is_repeat.any()


@pytest.mark.parametrize("seed", range(3))
def test_no_order_is_cut_in_two(seed):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.integers((30, 15, 6), size=(400, 3)), columns=["user", "item", "timestamp"])
    frame = frame.drop_duplicates()
    basket = frame.groupby("user")["timestamp"].rank(method="dense", ascending=False)
    baskets = basket.groupby(frame["user"]).transform("max")
    split = prepare(frame, {"name": "next_basket", "validation": True}, repeats=True)[0].split
    assert pairs_of(split.test) == pairs_of(frame[(basket == 1) & (baskets > 1)])
    assert pairs_of(split.validation) == pairs_of(frame[(basket == 2) & (baskets > 2)])
    assert len(split.known) + len(split.test) == len(frame)


def test_without_repeats_the_last_basket_keeps_its_new_items_alone():
    frame = log("u A buy 1; u B buy 2; u A buy 3; v A buy 1; v A buy 2; v B buy 2")
    split = prepare(frame, "next_basket")[0].split
    assert pairs_of(split.test) == {("v", "B")} and pairs_of(split.train) == {("u", "A"), ("u", "B"), ("v", "A")}
