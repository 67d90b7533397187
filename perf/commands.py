"""Whole commands as a user runs them: ours, and those of release 0.1.0 from the git history."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Any

from perf.peers import ROOT
from perf.side import THREADS, Work

_RELEASE = "212ad04"
FOUR_MODELS = ("compare", "algorithms=[popularity,ease,ials,svd]", "seeds=5")
_LIST_RUNS = """
import sys, mlflow
client = mlflow.MlflowClient(sys.argv[1])
client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
"""


def release() -> Path:
    """The folder with the release's source, which is unpacked on first use."""
    folder = ROOT / ".peers" / _RELEASE
    if not folder.exists():
        folder.mkdir(parents=True)
        archive = subprocess.run(["git", "archive", _RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def command(source: Path, workspace: Path, *arguments: str) -> Any:
    """The JSON of a command, run from the source in that folder."""
    options = [f"workspace={workspace}", "format=json"]
    if arguments[0] != "report":
        options.append(f"threads={THREADS}")
    environment = os.environ | {"RECSYS_BENCH_CACHE": os.environ.get("RECSYS_BENCH_CACHE", str(ROOT / "datasets"))}
    line = [sys.executable, "-m", "bench", *arguments, *options]
    return json.loads(subprocess.run(line, cwd=source, env=environment, capture_output=True, check=True).stdout)


def from_nothing(source: Path, folder: Path, *arguments: str) -> Work:
    """In an empty workspace. A small run first compiles the kernels, which a user pays for once."""
    command(source, folder / "warm-up", "run", "-m", "algorithm=als,ease")
    return lambda: command(source, folder / uuid.uuid4().hex, *arguments)


def _ties_by_id(source: Path) -> list[str]:
    """The release knows no other order of equal scores, and the two sides' results must agree."""
    return ["ties=id"] if source == ROOT else []


def tune(folder: Path, source: Path = ROOT) -> Work:
    arguments = ["tune", "dataset=ml-1m", "algorithm=ease", "trials=10", *_ties_by_id(source)]
    work = from_nothing(source, folder / source.name, *arguments)
    return lambda: [work()["metrics"]["ndcg@10"]]


def side_by_side(folder: Path, source: Path = ROOT) -> Work:
    arguments = ["compare", "dataset=ml-1m", "algorithms=[svd,bpr]", "seeds=4", *_ties_by_id(source)]
    work = from_nothing(source, folder / source.name, *arguments)
    return lambda: [round(row["mean"], 12) for row in work()["results"]]


def reproduce(folder: Path, source: Path = ROOT) -> Work:
    work = from_nothing(source, folder / source.name, "reproduce", "datasets=[ml-100k,ml-1m]")
    return lambda: [cell["value"] for cell in work()["cells"]]


def listing_runs(folder: Path) -> Work:
    """A process that only imports MLflow and lists the runs of the store that our side uses."""
    line = [sys.executable, "-c", _LIST_RUNS, f"sqlite:///{folder}/workspace/mlflow.db"]
    environment = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    return lambda: subprocess.run(line, env=environment, capture_output=True, check=True).returncode
