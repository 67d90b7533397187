from pathlib import Path

import pandas as pd
import pytest
from pydantic import TypeAdapter

from bench.commands.run import RunSettings
from bench.config.composer import Composer
from bench.config.overrides import parse_overrides
from bench.data.sources.source import SourceSpec
from bench.metrics.settings import Suite
from bench.protocols.splits.splitter import SplitSpec
from bench.support.errors import InputError
from bench.support.locations import config_names


def config_of_run(*overrides):
    (assignments,) = parse_overrides(overrides)
    return Composer().command("run", assignments)


@pytest.mark.parametrize(("group", "spec"), [("dataset", SourceSpec), ("split", SplitSpec), ("metrics", Suite)])
def test_every_config_composes(group, spec):
    for name in config_names(group):
        config = Composer().group(group, name)
        config |= {key: "a.csv" for key in ("train", "test", "path") if key in config}
        assert getattr(TypeAdapter(spec).validate_python(config), "name", name) == name


def test_an_object_from_python_arrives_as_itself():
    frame = pd.DataFrame({"user": [1], "item": [2]})
    assert Composer().command("run", [("dataset", frame)])["dataset"]["path"] is frame


@pytest.mark.parametrize("name", ["1", "true", "a,b"])
def test_the_name_of_a_column_stays_text(name):
    assert config_of_run("dataset=a.csv", f"dataset.user={name}")["dataset"]["user"] == name


def test_a_users_config_wins_over_a_built_in():
    Path("configs/algorithm").mkdir(parents=True)
    Path("configs/algorithm/ease.yaml").write_text("_target_: mine.py:Mine")
    config = Composer.over("configs").command("run", [("algorithm", "ease")])
    assert config["algorithm"]["_target_"] == "mine.py:Mine"


def test_a_deleted_setting_of_a_model_is_gone():
    assert "patience" not in config_of_run("algorithm=bivae", "~algorithm.patience")["algorithm"]


def test_an_optional_key_is_unset_once_it_is_deleted():
    assert Composer().settings(RunSettings, config_of_run("threads=3", "~threads")).threads is None


def test_a_needed_key_must_be_given_once_it_is_deleted():
    with pytest.raises(InputError, match="seed must be given"):
        Composer().settings(RunSettings, config_of_run("~seed"))
