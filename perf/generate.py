"""Generated data in the size and shape of real sets. It serves timings only, and never a table's cell."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd

_TASTES = 16
_USERS_AT_ONCE = 20_000


def _activity(generator: np.random.Generator, users: int, items: int, rows: int, least: int) -> np.ndarray:
    """Rows for each user: log-normal above a floor, adding up to `rows`."""
    weights = generator.lognormal(0, 1.25, users).clip(max=60)
    counts = least + (weights / weights.sum() * (rows - least * users)).astype(np.int64).clip(max=items // 2)
    while counts.sum() < rows:
        counts[generator.choice(users, min(rows - counts.sum(), users), replace=False)] += 1
    return counts


def _distinct_pairs(
    generator: np.random.Generator, wanted: np.ndarray, first_user: int, items: int, ladders: np.ndarray
) -> np.ndarray:
    """`wanted` different items for each user of a batch, as sorted keys: the user in the batch x items + the item."""
    keys = np.empty(0, dtype=np.int64)
    lacking = wanted
    while lacking.any():
        users = np.repeat(np.arange(len(wanted)), lacking)
        drawn = np.searchsorted(ladders, (users + first_user) % _TASTES + generator.random(len(users))) % items
        if len(users) < wanted.sum() / 10:  # heavy users have most of the popular items by now
            drawn = generator.integers(items, size=len(users))
        keys = np.sort(np.concatenate([keys, users * items + drawn]), kind="stable")
        keys = keys[np.append(True, keys[1:] != keys[:-1])]
        lacking = wanted - np.bincount(keys // items, minlength=len(wanted))
    return keys


def ratings(users: int, items: int, rows: int, seed: int = 0, least: int = 20) -> pd.DataFrame:
    """Exactly `rows` distinct pairs, with skewed popularity, some structure in taste, and half stars."""
    generator = np.random.default_rng(seed)
    counts = _activity(generator, users, items, rows, least)
    popularity = generator.permutation((np.arange(items) + items / 100) ** -1.2)
    chances = popularity * np.where(np.arange(items) % _TASTES == np.arange(_TASTES)[:, None], 8, 1)
    # Each taste's cumulative chances, raised by its number, so that one search draws for users of all tastes.
    ladders = (chances.cumsum(axis=1) / chances.sum(axis=1, keepdims=True) + np.arange(_TASTES)[:, None]).ravel()
    quality = generator.normal(3.5, 0.5, items)
    parts = []
    for first in range(0, users, _USERS_AT_ONCE):
        keys = _distinct_pairs(generator, counts[first : first + _USERS_AT_ONCE], first, items, ladders)
        user, item = keys // items + first, keys % items
        stars = quality[item] + 0.5 * (user % _TASTES == item % _TASTES) + generator.normal(0, 0.9, len(keys))
        columns = {
            "user": (user + 1).astype(np.int32),
            "item": (item + 1).astype(np.int32),
            "rating": (np.round(stars * 2) / 2).clip(0.5, 5).astype(np.float32),
            "timestamp": generator.integers(800_000_000, 1_230_000_000, len(keys), dtype=np.int32),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def write_ml_10m(folder: Path) -> None:
    """A few rows short of the real file, so that it is recognised as another and gets no verdicts."""
    frame = ratings(69_878, 10_677, 10_000_000)
    (folder / "ml-10M100K").mkdir(parents=True, exist_ok=True)
    text = frame.to_csv(header=False, index=False, float_format="%g", lineterminator="\n")
    (folder / "ml-10M100K" / "ratings.dat").write_text(text.replace(",", "::"))


def write_metadata(folder: Path, lines: int = 500_000, nodes: int = 365_000, linked: int = 150_000) -> None:
    """Amazon's 2014 format. `linked` products have about 70 links each, mostly to products near them."""
    generator = np.random.default_rng(0)
    words = [f"word{number}" for number in range(5_000)]
    has_links = set(generator.choice(nodes, linked, replace=False).tolist())
    folder.mkdir(parents=True, exist_ok=True)

    def links(product: int, count: int) -> list[str]:
        others = (product + np.rint(generator.standard_cauchy(count) * 100).astype(np.int64)) % nodes
        return [f"B{other:09d}" for other in dict.fromkeys(others.tolist()) if other != product]

    with gzip.open(folder / "meta_Electronics.json.gz", "wt", compresslevel=1) as file:
        for product in range(lines):
            text = " ".join(words[word] for word in generator.integers(len(words), size=70))
            record = {
                "asin": f"B{product:09d}",
                "title": text[:80],
                "description": text,
                "price": 9.99,
                "categories": [["Electronics", "Generated"]],
            }
            if product in has_links:
                sizes = {
                    "also_bought": generator.integers(3, 100),
                    "also_viewed": generator.integers(40),
                    "bought_together": 2,
                }
                record["related"] = {kind: links(product, count) for kind, count in sizes.items()}
            print(repr(record), file=file)


def events(rows: int, users: int, seed: int = 0) -> pd.DataFrame:
    """An event log of an A/A test over four weeks."""
    generator = np.random.default_rng(seed)
    user = generator.integers(users, size=rows)
    click = generator.random(rows) < generator.beta(2, 18, users)[user]
    purchase = click & (generator.random(rows) < 0.1)
    return pd.DataFrame(
        {
            "user": user,
            "variant": pd.Categorical.from_codes(user % 2, ["control", "treatment"]),
            "timestamp": pd.Timestamp("2024-01-01") + pd.to_timedelta(generator.integers(28 * 86_400, size=rows), "s"),
            "item": generator.zipf(1.2, rows) % 50_000,
            "click": click.astype(np.int8),
            "watch_share": (click * generator.random(rows)).round(2),
            "play": (click & (generator.random(rows) < 0.7)).astype(np.int8),
            "purchase": purchase.astype(np.int8),
            "revenue": (purchase * generator.lognormal(3, 1, rows)).round(2),
        }
    )


def shop_events(rows: int, users: int, items: int, days: int = 180, seed: int = 0) -> pd.DataFrame:
    """A shop's log from 2025 on. Users view items of their taste, and some views lead to a cart and a purchase."""
    generator = np.random.default_rng(seed)
    tastes = min(_TASTES, items // 20)
    activity = generator.lognormal(0, 0.8, users)
    user = generator.choice(users, rows, p=activity / activity.sum()).astype(np.int32)
    taste = np.where(generator.random(rows) < 0.8, user % tastes, generator.integers(tastes, size=rows))
    place_in_taste = (generator.random(rows) ** 2 * (items // tastes)).astype(np.int32)
    views = pd.DataFrame({"user": user + 1, "item": place_in_taste * tastes + taste.astype(np.int32) + 1})
    views["minute"] = generator.integers(days * 1440, size=rows)
    carts = views[generator.random(rows) < 0.3]
    carts = carts.assign(minute=carts["minute"] + generator.integers(1, 30, len(carts)))
    purchases = carts[generator.random(len(carts)) < 0.7]
    purchases = purchases.assign(minute=purchases["minute"] + generator.exponential(5 * 1440, len(purchases)) // 1 + 1)
    parts = {"view": views, "cart": carts, "purchase": purchases}
    log = pd.concat(parts.values(), ignore_index=True)
    log["event"] = pd.Categorical.from_codes(np.repeat([0, 1, 2], list(map(len, parts.values()))), list(parts))
    log = log[log["minute"] < days * 1440].sample(rows, random_state=seed).sort_values("minute", kind="stable")
    log["timestamp"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(log.pop("minute").astype(np.int64), "min")
    return log.reset_index(drop=True)


def impressions(rows: int, users: int, items: int = 80, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The log of a skewed policy at three positions, and the table of a policy that favours other items."""
    generator = np.random.default_rng(seed)
    logging, new = generator.dirichlet(np.full(items, 3), size=2)
    item = generator.choice(items, rows, p=logging).astype(np.int32)
    log = {
        "user": generator.integers(users, size=rows, dtype=np.int32),
        "item": item,
        "position": generator.integers(1, 4, rows, dtype=np.int8),
        "click": (generator.random(rows) < np.linspace(0.005, 0.05, items)[item]).astype(np.int8),
        "propensity": logging[item].round(8),
    }
    return pd.DataFrame(log), pd.DataFrame({"item": range(items), "probability": new})
