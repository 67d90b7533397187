from pathlib import Path

import pytest

import bench
from bench.config.composer import Composer
from tests.commands.shared import COUNTS, SMALL, plug_in
from tests.helpers import generated_ratings, write

CONFIGS = {
    "configs/algorithm/mine.yaml": "defaults: [ease, _self_]\nregularization: 3",
    "configs/algorithm/sasrec.yaml": "_target_: my_model.py:MostRated",
    "configs/dataset/beauty.yaml": "defaults: [file, _self_]\npath: ratings.csv",
    "configs/metrics/suite.yaml": "defaults: [_options, _self_]\nnames: [ndcg]",
}


@pytest.mark.slow
def test_a_users_configs_go_into_lists_and_win_over_built_ins(workspace, capsys):
    write(CONFIGS)
    options = {"config_dir": "configs", "metrics": ["suite"]}
    stands_for = {"mine": {"name": "ease", "regularization": 3}, "sasrec": "popularity"}
    means = bench.compare(datasets=["beauty"], algorithms=list(stands_for), seeds=1, **options).results["mean"]
    assert "sasrec.yaml is used in place of the built-in" in capsys.readouterr().err
    for mean, (name, built_in) in zip(means, stands_for.items(), strict=True):
        expected = bench.run(algorithm=built_in, **SMALL).metrics
        assert bench.run(dataset="beauty", algorithm=name, **options).metrics == expected
        assert expected == {"ndcg@10": pytest.approx(mean)}


@pytest.mark.slow
def test_an_override_beside_a_mapping_takes_effect(stored):
    edges = generated_ratings().rename(columns={"user": "source", "item": "target"})
    bench.similarity("split.seed=7", split={"test_share": 0.2}, dataset=edges, embedding={"dimensions": 4})
    assert {"split.seed": "7", "split.test_share": "0.2"}.items() <= stored(kind="fit")[0].params.items()


@pytest.mark.slow
def test_deleting_a_setting_gives_the_default_of_the_class(workspace):
    model = plug_in(f"self.sign * {COUNTS}", "    def __init__(self, sign=1): self.sign = sign\n")
    write({"configs/algorithm/mine.yaml": f"_target_: {model}\nsign: -1\n"})
    without_sign = bench.run("~algorithm.sign", algorithm="mine", config_dir="configs", **SMALL)
    assert without_sign.metrics == bench.run(**SMALL).metrics


@pytest.mark.slow
def test_a_plus_sets_a_key_and_a_tilde_deletes_an_optional_one(workspace):
    assert bench.run("+k=5", "~threads", **SMALL).metrics.keys() == {"ndcg@5"}


@pytest.mark.parametrize(
    ("override", "cause"), [("~k=3", "does not match"), ("~k", "k must be given"), ("+kk=1", "Unknown key")]
)
def test_an_override_that_cannot_take_effect_is_an_error(cli, override, cause):
    assert cause in cli("run", "dataset=ratings.csv", override, status=2).err


def test_the_later_of_a_key_and_a_mapping_wins():
    key, mapping = ("split.seed", 3), ("split", {"name": "per_user", "seed": 9})
    assert Composer().command("run", [key, mapping])["split"]["seed"] == 9
    assert Composer().command("run", [mapping, key])["split"]["seed"] == 3
    assert Composer().command("run", [key, ("split", "per_user")])["split"]["seed"] == 3


@pytest.mark.parametrize(
    ("group", "entry", "path"),
    [
        ("dataset", "b.csv", "b.csv"),
        ("dataset", "folder", "folder"),
        ("dataset", "data/ratings", "data/ratings"),
        ("dataset", {"name": "b.csv", "separator": ";"}, "b.csv"),
        ("algorithm", "b.csv", "b.csv"),
    ],
)
def test_the_later_of_a_path_and_a_file_wins(group, entry, path):
    Path("folder").mkdir()
    Path("b.csv").touch()
    key, choice = (f"{group}.path", "a.csv"), (group, entry)
    assert Composer().command("run", [key, choice])[group]["path"] == path
    assert Composer().command("run", [choice, key])[group]["path"] == "a.csv"
