"""A small study and two tunings on ML-1M, as each tool runs them in a process of its own from the same files.

Every side ranks all unseen items, and gives nDCG@10. Imports are local, as the tools' environments differ.
"""

import json
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from typing import Any

from perf.side import THREADS, Work

NEIGHBOURS, PENALTY = 100, 500
GRIDS = {
    "ease": [10, 30, 100, 200, 300, 500, 700, 1000, 2000, 5000],
    "itemknn": [10, 20, 30, 50, 75, 100, 150, 200, 300, 500],
}
_RECBOLE_KEYS = {"ease": ("EASE", "reg_weight"), "itemknn": ("ItemKNN", "k")}


class _RecBole:
    """One data set, shared by all its models. The closed-form ones are whole once they are built."""

    def __init__(self, folder: Path, name: str) -> None:
        from recbole.data import create_dataset, data_preparation

        self.name = name
        self.settings = {
            "data_path": str(folder),
            "checkpoint_dir": str(folder / "saved"),
            "benchmark_filename": ["train", "valid", "test"],
            "metrics": ["NDCG", "Recall"],
            "valid_metric": "NDCG@10",
            "train_neg_sample_args": None,
            "train_batch_size": 256,  # Pop counts an item once for each batch, so a larger one makes it wrong
            "eval_batch_size": 1 << 21,
            "epochs": 1,
            "use_gpu": False,
            "show_progress": False,
            "state": "ERROR",
        }
        config = self._config("Pop")
        self.train, self.validation, self.test = data_preparation(config, create_dataset(config))

    def _config(self, model: str, **settings: Any) -> Any:
        from recbole.config import Config

        return Config(model=model, dataset=self.name, config_dict=self.settings | settings)

    def ndcg(self, model: str, part: Any, **settings: Any) -> float:
        from recbole.utils import get_model, get_trainer

        config = self._config(model, **settings)
        trainer = get_trainer(config["MODEL_TYPE"], model)(config, get_model(model)(config, self.train.dataset))
        if model == "Pop":
            trainer.fit(self.train, saved=False, verbose=False)
        return float(trainer.evaluate(part, load_best_model=False)["ndcg@10"])


def recbole_study(folder: Path) -> list[float]:
    tool = _RecBole(folder, "study")
    models = {"Pop": {}, "ItemKNN": {"k": NEIGHBOURS}, "EASE": {"reg_weight": PENALTY}}
    return [tool.ndcg(model, tool.test, **settings) for model, settings in models.items()]


def recbole_tuning(folder: Path, algorithm: str) -> list[float]:
    """Each setting on the validation part, and then the best on the test part, as our `tune` does."""
    tool, (model, key) = _RecBole(folder, "tuning"), _RECBOLE_KEYS[algorithm]
    values = [tool.ndcg(model, tool.validation, **{key: setting}) for setting in GRIDS[algorithm]]
    best = GRIDS[algorithm][values.index(max(values))]
    return [*values, tool.ndcg(model, tool.test, **{key: best})]


def lenskit_study(folder: Path) -> list[float]:
    import pandas as pd
    from lenskit import batch, topn_pipeline
    from lenskit.basic import PopScorer
    from lenskit.data import ItemListCollection, from_interactions_df
    from lenskit.knn import EASEScorer, ItemKNNScorer
    from lenskit.metrics import NDCG, Recall, RunAnalysis

    train, test = (
        pd.read_csv(folder / "study" / f"study.{part}.inter", sep="\t", header=0, names=["user_id", "item_id"])
        for part in ("train", "test")
    )
    data, truth = from_interactions_df(train), ItemListCollection.from_df(test, ["user_id"])
    scorers = [
        PopScorer(score="count"),
        ItemKNNScorer(max_nbrs=len(train), save_nbrs=NEIGHBOURS, feedback="implicit"),
        EASEScorer(regularization=PENALTY),
    ]
    values = []
    for scorer in scorers:
        pipeline = topn_pipeline(scorer, n=10)
        pipeline.train(data)
        lists = batch.recommend(pipeline, test["user_id"].unique(), 10, n_jobs=THREADS)
        analysis = RunAnalysis(NDCG(n=10), Recall(n=10))  # one that is used again averages over its earlier lists too
        values.append(float(analysis.measure(lists, truth).list_summary()["mean"]["NDCG@10"]))
    return values


def in_a_process(function: str, folder: Path, *arguments: str) -> Work:
    """The peer's whole process, from its start."""
    command = [sys.executable, "-W", "ignore", "-m", "perf.study", function, str(folder), *arguments]
    return lambda: json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])


if __name__ == "__main__":
    _, function_name, folder_name, *others = sys.argv
    sys.argv = sys.argv[:1]  # RecBole reads the command line
    with chdir(folder_name):  # and writes its logs into the current folder
        print(json.dumps(globals()[function_name](Path(folder_name), *others)))
