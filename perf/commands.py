"""Whole commands as a user runs them."""

import json
import os
import subprocess
import sys
import uuid
from functools import partial
from pathlib import Path
from typing import Any

from perf.side import THREADS, Work
from perf.study import GRIDS, NEIGHBOURS, PENALTY

FOUR_MODELS = ("compare", "algorithms=[popularity,ease,ials,svd]", "seeds=5")
_LIST_RUNS = """
import sys, mlflow
client = mlflow.MlflowClient(sys.argv[1])
client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
"""


def command(workspace: Path, *arguments: str) -> Any:
    """The JSON of a command."""
    options = [f"workspace={workspace}", "format=json"]
    if arguments[0] != "report":
        options.append(f"threads={THREADS}")
    line = [sys.executable, "-m", "bench", *arguments, *options]
    return json.loads(subprocess.run(line, capture_output=True, check=True).stdout)


def _on_files(folder: Path, name: str, **files: str) -> list[str]:
    parts = [f"split.{part}={folder / name / name}.{file}.inter" for part, file in files.items()]
    return ["split=files", *parts, "metrics=[ndcg,recall]"]


def study(folder: Path, neighbors_of: str = "scored") -> Work:
    """In a new workspace each time, with the tests, the plots and the report."""
    itemknn = f"{{name:itemknn,neighbors:{NEIGHBOURS},neighbors_of:{neighbors_of}}}"
    arguments = [f"algorithms=[popularity,{itemknn},{{name:ease,regularization:{PENALTY}}}]"]
    arguments += _on_files(folder, "study", train="train", test="test")

    def work() -> list[float]:
        results = command(folder / uuid.uuid4().hex, "compare", *arguments)["results"]
        return [row["mean"] for row in results if row["metric"] == "ndcg@10"]

    return work


def _tuning(algorithm: str, setting: str, fixed: list[str], folder: Path) -> Work:
    arguments = [
        f"algorithm={algorithm}",
        f"algorithm._search_space_.{setting}={GRIDS[algorithm]}",
        *fixed,
        "trials=10",
    ]
    arguments += _on_files(folder, "tuning", train="train", validation="valid", test="test")

    def work() -> list[float]:
        result = command(folder / uuid.uuid4().hex, "tune", *arguments)
        trials = sorted(result["trials"], key=lambda trial: trial["settings"][setting])
        return [*(trial["value"] for trial in trials), result["metrics"]["ndcg@10"]]

    return work


tune_ease = partial(_tuning, "ease", "regularization", [])
tune_itemknn = partial(
    _tuning,
    "itemknn",
    "neighbors",
    ["algorithm.neighbors_of=scored", "algorithm.similarity=cosine", "algorithm.shrinkage=0"],
)


def listing_runs(folder: Path) -> Work:
    """A process that only imports MLflow and lists the runs of the store that our side uses."""
    line = [sys.executable, "-c", _LIST_RUNS, f"sqlite:///{folder}/workspace/mlflow.db"]
    environment = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    return lambda: subprocess.run(line, env=environment, capture_output=True, check=True).returncode
