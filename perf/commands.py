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


def release() -> Path:
    folder = ROOT / ".peers" / _RELEASE
    if not folder.exists():
        folder.mkdir(parents=True)
        archive = subprocess.run(["git", "archive", _RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def command(source: Path, workspace: Path, *arguments: str) -> Any:
    options = [f"workspace={workspace}", "format=json", *[f"threads={THREADS}"] * (arguments[0] != "report")]
    environment = os.environ | {"RECSYS_BENCH_CACHE": os.environ.get("RECSYS_BENCH_CACHE", str(ROOT / "datasets"))}
    line = [sys.executable, "-m", "bench", *arguments, *options]
    return json.loads(subprocess.run(line, cwd=source, env=environment, capture_output=True, check=True).stdout)


def from_nothing(source: Path, folder: Path, *arguments: str) -> Any:
    """In an empty workspace. A small run first compiles the kernels, which a user pays for once."""
    command(source, folder / "warm-up", "run", "-m", "algorithm=als,ease")
    return lambda: command(source, folder / uuid.uuid4().hex, *arguments)


def tune(folder: Path, source: Path = ROOT) -> Work:
    work = from_nothing(source, folder / source.name, "tune", "dataset=ml-1m", "algorithm=ease", "trials=10")
    return lambda: [work()["metrics"]["ndcg@10"]]


def side_by_side(folder: Path, source: Path = ROOT) -> Work:
    work = from_nothing(source, folder / source.name, "compare", "dataset=ml-1m", "algorithms=[svd,bpr]", "seeds=4")
    return lambda: [round(row["mean"], 12) for row in work()["results"]]


def reproduce(folder: Path, source: Path = ROOT) -> Work:
    work = from_nothing(source, folder / source.name, "reproduce", "datasets=[ml-100k,ml-1m]")
    return lambda: [cell["value"] for cell in work()["cells"]]


def listing_runs(folder: Path) -> Work:
    """A process that only imports MLflow and lists the runs of the store that our side uses."""
    script = "import sys, mlflow; own = mlflow.MlflowClient(sys.argv[1])\n"
    script += "own.search_runs([one.experiment_id for one in own.search_experiments()])"
    line = [sys.executable, "-c", script, f"sqlite:///{folder}/workspace/mlflow.db"]
    environment = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    return lambda: subprocess.run(line, env=environment, capture_output=True, check=True).returncode
