"""The public surface as flat lists. Run this module to add what is new to the snapshot."""

import json
import os
import tempfile
from pathlib import Path

import bench
from bench.cli.commands import COMMANDS
from bench.config.composer import Composer
from bench.jobs.data import describe_data
from bench.jobs.runs import list_runs
from bench.locations import config_names
from bench.metrics.registry import CONVENTION_SOURCES, all_metrics
from tests.helpers import MOST_RATED, ROOT, generated_ratings

GROUPS = ("dataset", "split", "candidates", "algorithm", "metrics", "executor")
SNAPSHOT = Path(__file__).with_name("surface.json")


def _keys(value, path):
    if isinstance(value, dict):
        return {path} | {key for name, part in value.items() for key in _keys(part, f"{path}.{name}")}
    return {path} | {key for part in value for key in _keys(part, path)} if isinstance(value, list) else {path}


def run_every_job():
    """Small runs on generated data, in the current folder's workspace."""
    ratings = generated_ratings(20, 12)
    ratings.to_csv("ratings.csv", index=False)
    Path("my_model.py").write_text(MOST_RATED)
    Path("generated/ml-100k").mkdir(parents=True)
    ratings.to_csv("generated/ml-100k/u.data", sep="\t", header=False, index=False)
    os.environ["RECSYS_BENCH_DATA"] = "generated"
    small, lists = {"dataset": "ratings.csv", "metrics": "ndcg"}, ratings.assign(score=ratings["timestamp"])
    log = ratings.assign(variant=ratings["user"] % 2, click=ratings["rating"] > 4)
    edges = ratings.rename(columns={"user": "source", "item": "target"})
    return {
        "run": bench.run(**small, algorithm="als"),
        "tune": bench.tune(**small, algorithm="ease", trials=1),
        "evaluate": bench.evaluate(truth=ratings, recommendations=lists, metrics="ndcg"),
        "similarity": bench.similarity(dataset=edges, embedding={"dimensions": 4}),
        "abtest": bench.abtest(path=log, outcomes="ctr"),
        "compare": bench.compare(**small, algorithms=["ease", "popularity"]),
        "reproduce": bench.reproduce(tables=[8], datasets=["ml-100k"], algorithms=["als"]),
        "check": bench.check_algorithm("my_model.py:MostRated"),
        "report": bench.write_report(),
        "runs": list_runs(Composer().command("runs"), Composer()),
        "sampled": bench.run(**small, candidates="uniform"),
        "dry_run": bench.run(**small, dry_run=True),
        "data": describe_data(Composer().command("data", {"dataset": "ratings.csv"}.items()), Composer()),
    }


def surface(results):
    composer = Composer()
    configs = {command: composer.command(command) for command in COMMANDS}
    configs = {
        command: {key: {} if key in GROUPS else value for key, value in own.items()} for command, own in configs.items()
    }
    configs |= {f"{group}={name}": composer.group(group, name) for group in GROUPS for name in config_names(group)}
    found = {
        "names": {*bench.__all__, *(f"measures.{name}" for name in bench.measures.__all__)},
        "attributes": {f"{job}.{name}" for job, result in results.items() for name in dir(result) if name[0] != "_"},
        "commands": set(COMMANDS),
        "metrics": {*all_metrics(), *(f"convention={name}" for name in CONVENTION_SOURCES)},
        "config keys": {key for name, config in configs.items() for key in _keys(config, name) if "._" not in key},
        "JSON keys": {key for job, result in results.items() for key in _keys(result.to_dict(), job)},
    }
    return {kind: sorted(names) for kind, names in found.items()}


if __name__ == "__main__":
    promised = json.loads(SNAPSHOT.read_text()) if SNAPSHOT.exists() else {}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        present = surface(run_every_job())
        os.chdir(ROOT)
    merged = {kind: sorted({*names, *promised.get(kind, [])}) for kind, names in present.items()}
    SNAPSHOT.write_text(json.dumps(merged, indent=0) + "\n")
