from pathlib import Path

import pytest

import bench
from tests.commands.shared import SMALL

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]


def test_a_comparison_says_what_it_would_download_reuse_and_train(cli, stored, mirror):
    bench.run(algorithm="ease", **SMALL)
    study = ("datasets=[ratings.csv,ml-100k]", "algorithms=[ease,popularity]")
    plan = cli("compare", *study, "dry_run=true", "format=json").json
    assert plan["download"] == ["ml-100k.zip (5 MB)"]
    assert plan["reuse"] == ["ease on ratings.csv"]
    assert plan["train"] == ["popularity on ratings.csv", "ease on ml-100k", "popularity on ml-100k"]
    assert len(stored(None)) == 2
    assert not Path("cache").exists()


@pytest.mark.parametrize("command", ["run", "tune", "reproduce", "similarity"])
def test_a_dry_run_writes_nothing(cli, mirror, command):
    assert "Would train" in cli(command, "dry_run=true", "workspace=fresh").out
    assert not Path("fresh").exists()
    assert not Path("cache").exists()


def test_a_shorter_study_has_no_trials_to_train():
    bench.tune(algorithm="ease", trials=3, **SMALL)
    plan = bench.tune(algorithm="ease", trials=2, dry_run=True, **SMALL)
    assert len(plan.train + plan.reuse) == 1
    assert "trials" not in str(plan)
