"""The inputs of the contests, as files that both sides read."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from bench.commands.run import RunSettings
from bench.config.composer import Composer
from bench.data.interactions import Interactions
from perf import generate
from perf.commands import command
from perf.ours import fitted

_USERS = 70_000
_ITEMS = 10_700


def run_settings(dataset: str) -> RunSettings:
    """The defaults of `run` on this data set."""
    composer = Composer()
    return composer.settings(RunSettings, composer.command("run", [("dataset", dataset)]))


def ratings_of(dataset: str) -> Interactions:
    ratings = run_settings(dataset).dataset.as_ratings().load().interactions
    return ratings


def ranking(folder: Path) -> None:
    truth = generate.ratings(_USERS, _ITEMS, 2_430_000, seed=1, least=5)
    lists = generate.ratings(_USERS, _ITEMS, _USERS * 10, seed=1, least=10)
    lists["rank"] = np.tile(np.arange(1, 11), _USERS)
    truth[["user", "item"]].astype(np.int64).to_parquet(folder / "truth.parquet")
    lists[["user", "item", "rank"]].astype(np.int64).to_parquet(folder / "lists.parquet")


def top_ten(folder: Path) -> None:
    seen = generate.ratings(_USERS, _ITEMS, 7_450_000)
    generator = np.random.default_rng(0)
    pairs = (seen["user"] - 1, seen["item"] - 1)
    sparse.save_npz(folder / "seen.npz", sparse.csr_matrix((np.ones(len(seen), np.float32), pairs)), compressed=False)
    for name, size in (("users", _USERS), ("items", _ITEMS)):
        np.save(folder / f"{name}.npy", generator.standard_normal((size, 64), dtype=np.float32))


def table_7(folder: Path) -> None:
    split = run_settings("ml-100k").split.apply(ratings_of("ml-100k"))
    with fitted("als", split) as trained:
        lists = trained.rank(split, 10, everyone=True, held_out=False).lists
    users, slots = np.indices(lists.shape).reshape(2, -1)
    frame = pd.DataFrame({"user": users, "item": lists.ravel(), "rank": slots + 1})
    frame.astype(np.int64).to_parquet(folder / "lists.parquet")
    for name, part in (("train", split.train), ("truth", split.test)):
        part.frame[["user", "item"]].astype(np.int64).to_parquet(folder / f"{name}.parquet")


def ml_1m(folder: Path) -> None:
    ratings_of("ml-1m").frame[["user", "item", "rating"]].to_parquet(folder / "ratings.parquet")


def study(folder: Path) -> None:
    """ML-1M in RecBole's layout, which we read too. A fifth of each user's rows is the test."""
    rows = ratings_of("ml-1m").frame[["user", "item"]].sample(frac=1, random_state=0)
    by_user = rows.groupby("user")["item"]
    place = by_user.cumcount() / by_user.transform("size")
    test, train = rows[place < 0.2], rows[place >= 0.2]
    parts_by_name = {
        "study": {"train": train, "valid": train[:1], "test": test},  # RecBole needs a validation file
        "tuning": {"train": rows[place >= 0.3], "valid": rows[place.between(0.2, 0.3, "left")], "test": test},
    }
    for name, parts in parts_by_name.items():
        (folder / name).mkdir()
        for part, frame in parts.items():
            header = ["user_id:token", "item_id:token"]
            frame.to_csv(folder / name / f"{name}.{part}.inter", sep="\t", header=header, index=False)


def sequences(folder: Path) -> None:
    """In order of time, so that both sides take one order."""
    frame = ratings_of("ml-1m").frame.sample(frac=1, random_state=0).sort_values("timestamp", kind="stable")
    frame[["user", "item", "rating"]].to_parquet(folder / "ratings.parquet")


def workspaces(folder: Path) -> None:
    """Two with generated runs, each with a sweep, a study and a failed model. The larger holds the smaller's."""
    generate.ratings(200, 150, 6000).to_csv(folder / "generated.csv", index=False)
    (folder / "broken.py").write_text("raise RuntimeError('a generated failure')")
    data = f"dataset={folder / 'generated.csv'}"
    small, large = folder / "50", folder / "500"
    command(small, "tune", data, "algorithm=rp3beta", "trials=8")
    with suppress(subprocess.CalledProcessError):
        command(small, "compare", data, f"algorithms=[ease,popularity,itemknn,'{folder}/broken.py:Model']", "seeds=1")
    command(small, "run", "-m", data, "algorithm=ease", "algorithm.regularization=range(1,13)")
    shutil.copytree(small, large)
    command(large, "run", "-m", data, "algorithm=ease", "algorithm.regularization=range(13,238)")


def skip_gram(folder: Path) -> None:
    from bench.embedding.sampling import Sampler, examples

    nodes = 400_000
    walks = np.random.default_rng(0).integers(nodes, size=(nodes, 10), dtype=np.int32)
    sampler = Sampler.of(walks, nodes, 0.001)
    batches = [examples(walks[128 * number :][:128], sampler, 5, 5, number) for number in range(20)]
    pairs = min(len(centres) for centres, _ in batches)
    np.savez(
        folder / "batches.npz",
        nodes=nodes,
        centres=[centres[:pairs] for centres, _ in batches],
        targets=[targets[:pairs] for _, targets in batches],
    )


def nothing(folder: Path) -> None:
    """For a contest whose sides read a real data set."""
