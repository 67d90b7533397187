"""The peers' side of each contest, at the best settings that we know of. Imports are local, as environments differ."""

import json
import subprocess
import sys
import time
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from perf import commands
from perf.side import THREADS, Timed, Work, per_step
from perf.study import in_a_process

_RECTOOLS_NAMES = {"user": "user_id", "item": "item_id", "rating": "weight"}
_PIPELINE = """
import pathlib, sys
from perf.theirs import pipeline
work = pipeline(pathlib.Path(sys.argv[1]))
print([float(value) for value in work()])
"""


def _rectools_metrics(lists: pd.DataFrame, truth: pd.DataFrame, achievable: bool) -> list[float]:
    from rectools.metrics import MAP, MRR, NDCG, Precision, Recall, calc_metrics

    metrics = {
        "ndcg": NDCG(10, divide_by_achievable=achievable),
        "map": MAP(10),
        "precision": Precision(10),
        "recall": Recall(10),
        "mrr": MRR(10),
    }
    values = calc_metrics(metrics, lists, truth)
    return [values[name] for name in metrics]


def ranking(folder: Path) -> Work:
    truth, lists = (
        pd.read_parquet(folder / f"{name}.parquet").rename(columns=_RECTOOLS_NAMES) for name in ("truth", "lists")
    )
    return lambda: _rectools_metrics(lists, truth, achievable=False)


def top_ten(folder: Path) -> Work:
    from implicit.cpu.als import AlternatingLeastSquares
    from scipy import sparse
    from threadpoolctl import threadpool_limits

    threadpool_limits(1, "blas")
    seen = sparse.load_npz(folder / "seen.npz")
    model = AlternatingLeastSquares(64, num_threads=THREADS)
    model.user_factors, model.item_factors = np.load(folder / "users.npy"), np.load(folder / "items.npy")
    return lambda: model.recommend(np.arange(seen.shape[0]), seen, N=10)[0]


def table_7(folder: Path) -> Work:
    from recommenders.evaluation import python_evaluation as library

    names = {"user": "userID", "item": "itemID"}
    train, lists = (
        pd.read_parquet(folder / f"{name}.parquet")[list(names)].rename(columns=names) for name in ("train", "lists")
    )

    def work() -> list[float]:
        for function in vars(library).values():  # it remembers its last inputs' results
            if hasattr(function, "cache_clear"):
                function.cache_clear()
        frames = train.copy(), lists.copy()
        return [
            float(getattr(library, name)(*frames))
            for name in ("catalog_coverage", "distributional_coverage", "novelty", "diversity", "serendipity")
        ]

    return work


def pipeline(folder: Path) -> Work:
    from implicit.cpu.als import AlternatingLeastSquares
    from rectools.dataset import Dataset
    from rectools.models import ImplicitALSWrapperModel
    from threadpoolctl import threadpool_limits

    threadpool_limits(1, "blas")
    frame = pd.read_parquet(folder / "ratings.parquet").rename(columns=_RECTOOLS_NAMES)
    frame = frame.assign(weight=1.0, datetime=pd.Timestamp(0))

    def work() -> list[float]:
        held = np.random.default_rng(42).random(len(frame)) < 0.25
        train, test = frame[~held], frame[held]
        dataset = Dataset.construct(train)
        als = AlternatingLeastSquares(
            64, regularization=10, alpha=2, iterations=15, random_state=42, num_threads=THREADS
        )
        model = ImplicitALSWrapperModel(als, recommend_n_threads=THREADS).fit(dataset)
        lists = model.recommend(train["user_id"].unique(), dataset, 10, filter_viewed=True)
        return _rectools_metrics(lists, test, achievable=True)

    return work


def pipeline_process(folder: Path) -> Work:
    command = [sys.executable, "-c", _PIPELINE, str(folder)]
    return lambda: json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def _through_our_adapter(contest: str, algorithm: str) -> Any:
    def prepare(folder: Path) -> Work:
        from perf import ours

        return getattr(ours, contest)(folder, algorithm)

    return prepare


lightgcn = _through_our_adapter("lightgcn", "lightgcn_pyg")
ials = _through_our_adapter("ials", "ials_implicit")
bivae = _through_our_adapter("bivae", "bivae_cornac")
bivae_process = _through_our_adapter("bivae_process", "bivae_cornac")


def skip_gram(folder: Path) -> Work:
    import torch

    batches = {
        name: torch.tensor(values, dtype=torch.int64) for name, values in np.load(folder / "batches.npz").items()
    }
    start = (np.random.default_rng(0).random((int(batches["nodes"]), 128), dtype=np.float32) - 0.5) / 128
    centre, context = (
        torch.nn.Embedding.from_pretrained(torch.tensor(table), freeze=False, sparse=True)
        for table in (start, np.zeros_like(start))
    )
    optimizer = torch.optim.SparseAdam([centre.weight, context.weight], lr=0.025)
    numbers = count()
    signs = torch.tensor([1.0] + [-1.0] * (batches["targets"].shape[2] - 1))

    def step() -> float:
        number = next(numbers) % len(batches["centres"])
        dots = torch.bmm(context(batches["targets"][number]), centre(batches["centres"][number])[:, :, None])[:, :, 0]
        loss = -torch.nn.functional.logsigmoid(signs * dots.clamp(-10, 10)).sum(dim=1).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        return loss.item()

    return lambda: per_step(step, len(batches["centres"]))


def sasrec(folder: Path) -> Work:
    from pytorch_lightning import Trainer, seed_everything
    from rectools.dataset import Dataset
    from rectools.metrics import NDCG
    from rectools.models import SASRecModel

    def trainer() -> Any:
        quiet = dict.fromkeys(("logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"), False)
        return Trainer(accelerator="cpu", max_epochs=1, **quiet)

    seed_everything(42)
    frame = pd.read_parquet(folder / "ratings.parquet").rename(columns=_RECTOOLS_NAMES)
    frame = frame.assign(weight=1.0, datetime=pd.to_datetime(np.arange(len(frame)), unit="s"))
    is_last = ~frame["user_id"].duplicated(keep="last")
    dataset = Dataset.construct(frame[~is_last])
    test = frame[is_last]
    model = SASRecModel(
        n_blocks=2, n_heads=1, n_factors=64, dropout_rate=0.1, session_max_len=200, get_trainer_func=trainer
    )

    def work() -> Timed:
        start = time.perf_counter()
        model.fit_partial(dataset, 1, 1)
        seconds = time.perf_counter() - start
        lists = model.recommend(test["user_id"], dataset, 10, filter_viewed=True)
        return Timed(seconds, [float(NDCG(10, divide_by_achievable=True).calc(lists, test))])

    return work


def multvae(folder: Path) -> Work:
    from perf import ours

    split = ours.per_item(folder)
    settings = {"k": 200, "n_epochs": ours.VAE_EPOCHS, "batch_size": 500, "beta": 0.2}

    def work() -> Timed:
        wrapper = ours.task_of("cornac.models:VAECF").model.load_class()
        model = wrapper(seed=42, autoencoder_structure=[600], **settings)
        start = time.perf_counter()
        model.fit(split.train.compact()[0])
        return Timed((time.perf_counter() - start) / ours.VAE_EPOCHS, [ours.ndcg_of(model, split)])

    return work


def slim(folder: Path) -> Work:
    """On two threads, as Dacrema et al. set it up. It solves every fortieth item, and its time is scaled to all."""
    from concurrent.futures import ThreadPoolExecutor

    from sklearn.linear_model import ElasticNet

    from perf import ours

    rated = (ours.per_item(folder).train.matrix > 0).astype(np.float32).tocsc()
    items = np.arange(0, rated.shape[1], ours.SLIM_STRIDE)

    def solve(share: np.ndarray) -> list[np.ndarray]:
        matrix = rated.copy()
        weights = []
        net = ElasticNet(
            **ours.SLIM_PENALTIES, positive=True, fit_intercept=False, copy_X=False, selection="random", max_iter=100
        )
        for item in share:
            target = matrix[:, item].toarray().ravel()
            column = matrix.data[matrix.indptr[item] : matrix.indptr[item + 1]]
            column[:] = 0  # an item must not predict itself
            weights.append(net.fit(matrix, target).coef_.copy())
            column[:] = 1
        return weights

    def work() -> Timed:
        start = time.perf_counter()
        weights = np.empty((rated.shape[1], len(items)))
        shares = [items[first::THREADS] for first in range(THREADS)]
        with ThreadPoolExecutor(THREADS) as pool:
            for first, columns in enumerate(pool.map(solve, shares)):
                weights[:, first::THREADS] = np.transpose(columns)
        return Timed((time.perf_counter() - start) * rated.shape[1] / len(items), weights)

    return work


def gowalla(folder: Path) -> Work:
    from perf import ours

    return ours.gowalla(folder, make_dense=True)


study = partial(in_a_process, "recbole_study")
study_lenskit = partial(in_a_process, "lenskit_study")


def tune_ease(folder: Path) -> Work:
    return in_a_process("recbole_tuning", folder, "ease")


def tune_itemknn(folder: Path) -> Work:
    return in_a_process("recbole_tuning", folder, "itemknn")


run = compare_again = commands.listing_runs


def report(folder: Path) -> Work:
    from perf import ours

    work = ours.report(folder, 50)
    return lambda: Timed(10 * per_step(work, 1).seconds, 0)
