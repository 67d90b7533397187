"""Our side of each contest. Each function prepares, and returns the work to be timed."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import AbstractContextManager
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bench.commands.run import RunSettings
from bench.config.composer import Composer
from bench.data.filters import merge_repeats
from bench.data.interactions import Interactions
from bench.data.sources.ratings_file import RatingsFile
from bench.fitting.fit_task import MIN_DEPTH, FitTask
from bench.fitting.fitted_model import FittedModel
from bench.fitting.machine import limited_threads
from bench.fitting.scores import as_array
from bench.fitting.split_ranking import Scorer, rank_split
from bench.fitting.task import RunContents
from bench.fitting.topk import rank_items
from bench.metrics import ranking as ranking_metrics
from bench.metrics.evidence import Evidence
from bench.plugins.resolving import resolve_model
from bench.plugins.settings import ModelSettings
from bench.protocols.split import Split
from bench.protocols.splits.next_item import NextItem
from bench.protocols.splits.per_item import PerItem
from bench.protocols.splits.random import RandomRows
from perf import commands
from perf.commands import study as study
from perf.commands import tune_ease as tune_ease
from perf.commands import tune_itemknn as tune_itemknn
from perf.in_memory import evaluator
from perf.side import THREADS, Timed, Work, per_step

RANKING = ("ndcg", "map", "precision", "recall", "mrr")
VAE_EPOCHS = 10
SLIM_STRIDE = 40
SLIM_PENALTIES = {"alpha": 0.0788, "l1_ratio": 1.19e-5}
_ON_GOWALLA: dict[str, dict[str, Any]] = {
    "popularity": {},
    "rp3beta": {"alpha": 0.5664, "beta": 0.0011, "neighbors": 777, "normalize": True, "prune_columns": True},
    "userknn": {"neighbors": 145, "neighbors_of": "voter"},
}
_FILE = RatingsFile(name="file", reader="ratings_file")


@cache
def task_of(name: str, **settings: Any) -> FitTask:
    model = resolve_model(ModelSettings.of(Composer().group("algorithm", {"name": name} | settings)))
    return FitTask(model, 42, "cpu", THREADS, MIN_DEPTH)


def fitted(name: str, split: Split, **settings: Any) -> AbstractContextManager[FittedModel]:
    """The model with these settings, fitted in this process, for the length of a block."""
    return task_of(name, **settings).fitted(split, THREADS, RunContents())


def _model(name: str, **settings: Any) -> Any:
    task = task_of(name, **settings)
    return task.model.load_class()(**task.arguments)


def per_item(folder: Path) -> Split:
    return PerItem(seed=42, test_share=0.25).apply(_FILE.read_file(str(folder / "ratings.parquet")))


def ranking(folder: Path) -> Work:
    truth, lists = (pd.read_parquet(folder / f"{name}.parquet") for name in ("truth", "lists"))
    evaluate = evaluator(truth=truth, recommendations=lists, metrics=list(RANKING), convention="rectools")
    return lambda: list(evaluate().values())


def top_ten(folder: Path) -> Work:
    users = np.load(folder / "users.npy")
    items = np.ascontiguousarray(np.load(folder / "items.npy").T)
    seen = sparse.load_npz(folder / "seen.npz")
    return lambda: rank_items(lambda rows: users[rows] @ items, seen, 10, np.arange(len(users)), threads=THREADS).lists


def table_7(folder: Path) -> Work:
    truth, lists, train = (pd.read_parquet(folder / f"{name}.parquet") for name in ("truth", "lists", "train"))
    evaluate = evaluator(
        truth=truth, recommendations=lists, train=train, metrics="candidate_generation", convention="paper"
    )
    return lambda: list(evaluate().values())


def pipeline(folder: Path) -> Work:
    """As in a run: lists to depth 100, and every held-out item's rank."""
    frame = pd.read_parquet(folder / "ratings.parquet")

    def work() -> list[float]:
        data = merge_repeats(_FILE.read_file(frame), "latest")
        split = RandomRows(seed=42, test_share=0.25).apply(data)
        with fitted("ials", split, factors=64) as trained:
            evidence = Evidence(split.test, trained.rank(split, MIN_DEPTH, everyone=True), 10)
        return [getattr(ranking_metrics, name)(evidence).value for name in RANKING]

    return work


def ials(folder: Path, name: str = "ials") -> Work:
    """The result is the loss of implicit ALS, for each pair."""
    train = per_item(folder).train.compact().interactions

    def work() -> Timed:
        model = _model(name, factors=64)
        with limited_threads(THREADS, 1):
            start = time.perf_counter()
            model.fit(train, lambda epoch: None)
            seconds = time.perf_counter() - start
        scores, is_observed = model.score(np.arange(train.shape[0])), train.matrix.toarray() > 0
        misfit = (np.where(is_observed, model.alpha, 1) * (is_observed - scores) ** 2).sum()
        penalty = model.regularization * ((model.user_factors**2).sum() + (model.item_factors**2).sum())
        return Timed(seconds, [float((misfit + penalty) / scores.size)])

    return work


def gowalla(folder: Path, make_dense: bool = False) -> Work:
    """Scoring and ranking as in a run, for three models of anelli2023. The result is each one's nDCG@20."""
    settings = {"split": "published", "dataset": "gowalla"}
    composer = Composer()
    protocol = composer.settings(RunSettings, composer.command("run", settings.items()))
    split = protocol.prepare(protocol.dataset)[0].split
    scorers = []
    for name, model_settings in _ON_GOWALLA.items():
        with fitted(name, split, **model_settings) as trained:
            scorer = trained.scorer(split)
        scorers.append(_made_dense(scorer) if make_dense else scorer)

    def work() -> Timed:
        start = time.perf_counter()
        outputs = [rank_split(split, scorer, MIN_DEPTH, THREADS, held_out=True, by_id_too=True) for scorer in scorers]
        seconds = time.perf_counter() - start
        return Timed(seconds, [ranking_metrics.ndcg(Evidence(split.test, one, 20)).value for one in outputs])

    return work


def _made_dense(scorer: Scorer) -> Scorer:
    return scorer._replace(score=lambda users: as_array(scorer.score(users), "score", (len(users), len(scorer.items))))


def _command(folder: Path, *overrides: str) -> Work:
    def work() -> list[float]:
        options = [f"workspace={folder / 'workspace'}", "force=true", "format=json", f"threads={THREADS}"]
        command = [sys.executable, "-m", "bench", "run", f"metrics=[{','.join(RANKING)}]", *overrides, *options]
        return list(json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["metrics"].values())

    return work


def pipeline_process(folder: Path) -> Work:
    return _command(
        folder, f"dataset={folder / 'ratings.parquet'}", "split=random", "algorithm=ials", "algorithm.factors=64"
    )


def lightgcn(folder: Path, name: str = "lightgcn") -> Work:
    step, _ = _model(name).prepare(per_item(folder).train)
    return lambda: per_step(step, 20)


def bivae(folder: Path, name: str = "bivae") -> Work:
    train = per_item(folder).train

    def work() -> Timed:
        model = _model(name, epochs=3)
        epoch_ends: dict[int, float] = {}

        def log(epoch: int, **values: float) -> None:
            epoch_ends.setdefault(epoch, time.perf_counter())

        if name == "bivae":
            model.fit(train, log, validate=None)
            scores = model.score(np.arange(3)).sigmoid()  # ours leaves it out, since it does not change the order
        else:
            model.fit(train, log)
            scores = model.score(np.arange(3))
        return Timed((epoch_ends[3] - epoch_ends[1]) / 2, scores)

    return work


def bivae_process(folder: Path, name: str = "bivae") -> Work:
    return _command(folder, "dataset=ml-100k", f"algorithm={name}")


def skip_gram(folder: Path) -> Work:
    from bench.embedding.step import SkipGram

    batches = dict(np.load(folder / "batches.npz"))
    model = SkipGram(int(batches["nodes"]), 128, np.random.default_rng(0))
    numbers = count()

    def step() -> float:
        number = next(numbers) % len(batches["centres"])
        return model.step(batches["centres"][number], batches["targets"][number], 0.025)

    return lambda: per_step(step, len(batches["centres"]))


def ndcg_of(model: Any, split: Split) -> float:
    outputs = FittedModel(model, split, 1).rank(split, 10, everyone=False)
    return ranking_metrics.ndcg(Evidence(split.test, outputs, 10)).value


def sasrec(folder: Path) -> Work:
    """Each turn trains the same model for one more epoch."""
    import torch

    from bench.algorithms.kernels.transformer import Packed

    split = NextItem(name="next_item", ties="file").apply(_FILE.read_file(str(folder / "ratings.parquet")))
    network, one_epoch = _model("sasrec").prepare(split.train.compact()[0])

    class TrainedSoFar:
        @torch.no_grad()
        def score_histories(self, histories: Interactions) -> Any:
            recent = [sequence[-200:] for sequence in histories.sequences]
            ends = np.cumsum([len(sequence) for sequence in recent]) - 1
            return network(Packed.of(recent, "cpu"))[ends] @ network.items.T

    def work() -> Timed:
        network.train()
        seconds = per_step(one_epoch, 1).seconds
        network.eval()
        return Timed(seconds, [ndcg_of(TrainedSoFar(), split)])

    return work


def multvae(folder: Path) -> Work:
    """At cornac's only choices: no dropout, no normalising and no annealing."""
    split = per_item(folder)

    def work() -> Timed:
        model = _model("multvae", epochs=VAE_EPOCHS, dropout=0, normalize=False, anneal_steps=0, patience=None)
        start = time.perf_counter()
        model.fit(split.train.compact()[0], lambda *_, **values: None, None)
        return Timed((time.perf_counter() - start) / VAE_EPOCHS, [ndcg_of(model, split)])

    return work


def slim(folder: Path) -> Work:
    train = per_item(folder).train

    def work() -> Any:
        model = _model("slim", **SLIM_PENALTIES, neighbors=train.shape[1])
        model.fit(train)
        return model.weights[:, ::SLIM_STRIDE].toarray()

    return work


def run(folder: Path) -> Work:
    return lambda: len(commands.command(folder / "workspace", "run", "algorithm=ease", "force=true"))


def compare_again(folder: Path) -> Work:
    return lambda: len(commands.command(folder / "workspace", *commands.FOUR_MODELS))


def report(folder: Path, runs: int = 500) -> Work:
    def work() -> int:
        shutil.rmtree(folder / str(runs) / ".plots", ignore_errors=True)
        return len(commands.command(folder / str(runs), "report"))

    return work


study_lenskit = partial(study, neighbors_of="history")  # the side on which LensKit keeps neighbours
