"""Ways in which a run could give a wrong or misleading number without a word."""

import logging
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from bench.config.composer import Composer
from tests.helpers import MOST_RATED, generated_ratings, pairs

pytestmark = pytest.mark.usefixtures("workspace")


SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}


def plug_in(score="np.tile(self.counts, (len(users), 1))", more="", name="own.py"):
    Path(name).write_text(MOST_RATED.replace("np.tile(self.counts, (len(users), 1))", score) + more)
    return f"{name}:MostRated"


def test_a_word_that_names_a_folder_counts_as_a_word():
    model = plug_in(
        "self.sign * np.tile(self.counts, (len(users), 1))",
        "    def __init__(self, loss): self.sign = 1 if loss == 'bpr' else -1\n",
    )
    for name in ("bpr", "warp"):
        Path(name).mkdir()
    first, second = (bench.run(f"algorithm.loss={loss}", algorithm=model, **SMALL) for loss in ("bpr", "warp"))
    assert not second.reused and first.metrics != second.metrics


def test_ties_are_counted_and_can_go_by_seed(cli):
    run = ("run", "dataset=ratings.csv", f"algorithm={plug_in('np.zeros((len(users), len(self.counts)))')}")
    by_id = cli(*run, "format=json")
    assert by_id.json["counts"]["tied_lists"] == by_id.json["counts"]["users"] and "ties=seed" in by_id.err
    assert "ties=seed" in cli(*run).err and "ties=seed" not in cli(*run, "ties=seed").err
    first, again, other = (bench.run(*run[1:], "ties=seed", f"split.seed={seed}", force=True) for seed in (1, 1, 2))
    assert first.recommendations.equals(again.recommendations) and not first.recommendations.equals(
        other.recommendations
    )
    assert first.recommendations["item"].value_counts().max() < 30 and first.recommendations["item"].nunique() == 40
    assert cli("run", "dataset=ratings.csv", "algorithm=ease", "format=json").json["counts"]["tied_lists"] == 0


def test_a_masked_score_is_never_recommended():
    model = plug_in(
        "np.ma.masked_where(np.tile(np.arange(len(self.counts)) > 2, (len(users), 1)), np.tile(self.counts, "
        "(len(users), 1)))"
    )
    assert set(bench.run(algorithm=model, **SMALL).recommendations["item"]) == {"0", "3", "6"}


def test_stored_scores_keep_their_digits():
    large = bench.run(algorithm=plug_in("np.tile(self.counts + 10**9, (len(users), 1))"), **SMALL).recommendations
    assert (large["score"] - 10**9).tolist() == bench.run(**SMALL).recommendations["score"].tolist()


def test_tune_trains_with_what_it_shows(stored):
    more = "    search_space = {'share': {'low': 0, 'high': 1}}\n    def __init__(self, share=0.5): pass\n"
    trials = bench.tune(algorithm=plug_in(more=more), trials=3, **SMALL).trials
    trained = {float(record.params["algorithm.share"]) for record in stored(experiment="tune", kind="evaluation")}
    assert trials["share"][0] == 0.5 and trained == set(trials["share"])


def test_no_interval_is_shown_where_none_was_estimated():
    result = bench.compare(
        dataset="ratings.csv", algorithms=["ease", "popularity"], metrics=["catalog_coverage", "ndcg"]
    )
    assert result.results["low"].isna().tolist() == [True, True, False, False]


def test_the_intervals_of_a_small_log_stay_in_range():
    generator = np.random.default_rng(3)
    log = pd.DataFrame(
        {"user": np.arange(160) // 2, "variant": np.arange(160) // 80, "item": generator.integers(12, size=160)}
    )
    log["purchase"] = np.isin(np.arange(160), [0, 80, 82])
    for outcome in bench.abtest(path=log).to_dict()["outcomes"]:
        for low, high in outcome["intervals"].values():
            assert low is high is None or 0 <= low < high <= 1, outcome["name"]
        assert all(lift["relative_low"] is None or lift["relative_low"] > -1 for lift in outcome["lifts"])
    (lift,) = bench.abtest(path=log, outcomes="user_conversion").lifts.itertuples()
    assert (lift.relative, lift.relative_low, lift.relative_high) == pytest.approx((1, -0.729, 13.98), rel=0.02)


def test_the_relative_lift_agrees_with_p_whichever_is_the_control():
    log = pd.DataFrame(
        {
            "variant": np.repeat(["bts", "random"], 10_000),
            "click": np.r_[np.arange(10_000) < 69, np.arange(10_000) < 46],
        }
    )
    up, down = (bench.abtest(path=log, control=own, outcomes="click").lifts.iloc[0] for own in ("random", "bts"))
    assert up["p"] < 0.05 and up["relative_low"] > 0 > down["relative_high"]
    assert 1 + up["relative_low"] == pytest.approx(1 / (1 + down["relative_high"]))


def test_a_table_of_your_own_is_not_ignored(cli):
    Path("own/experiment").mkdir(parents=True)
    Path("own/experiment/table9.yaml").write_text("split: per_user\n")
    assert "paper=FILE.yaml" in cli("reproduce", "--config-dir", "own", status=2).err


def test_an_override_beside_a_mapping_takes_effect(stored):
    edges = generated_ratings().rename(columns={"user": "source", "item": "target"})
    bench.similarity("split.seed=7", split={"test_share": 0.2}, dataset=edges, embedding={"dimensions": 4})
    assert {"split.seed": "7", "split.test_share": "0.2"}.items() <= stored(kind="fit")[0].params.items()


def test_deleting_a_key_deletes_it(cli):
    Path("own/algorithm").mkdir(parents=True)
    model = plug_in(
        "self.sign * np.tile(self.counts, (len(users), 1))", "    def __init__(self, sign=1): self.sign = sign\n"
    )
    Path("own/algorithm/mine.yaml").write_text(f"_target_: {model}\nsign: -1\n")
    assert (
        bench.run("~algorithm.sign", algorithm="mine", config_dir="own", **SMALL).metrics == bench.run(**SMALL).metrics
    )
    assert bench.run("+k=5", "~threads", **SMALL).metrics.keys() == {"ndcg@5"}
    for override, cause in (("~k=3", "does not match"), ("~k", "k must be given"), ("+kk=1", "Unknown key")):
        assert cause in cli("run", "dataset=ratings.csv", override, status=2).err


def test_dataset_beside_datasets_is_an_error(cli):
    assert "not both" in cli("compare", "dataset=ml-1m", "datasets=[ratings.csv]", "algorithms=[ease]", status=2).err


def test_validate_is_there_in_trials_and_its_absence_is_said(cli, stored):
    source = MOST_RATED.replace("train):", "train, log, validate):").replace(
        "axis=0)", "axis=0)\n        log(1, has=bool(validate))"
    )
    Path("own.py").write_text(
        source + "    search_space = {'patience': [2]}\n    def __init__(self, patience=2): pass\n"
    )
    finished = cli("tune", "dataset=ratings.csv", "algorithm=own.py:MostRated", "trials=1")
    assert [record.values["epoch/has"] for record in stored(kind="fit")] == [0, 1]
    assert "takes validate, and gets None" in finished.err


def test_check_fails_a_model_that_needs_item_features():
    Path("own.py").write_text(
        MOST_RATED.replace("train.matrix.getnnz(axis=0)", "train.item_features['genres'].str.len()")
    )
    with pytest.raises(bench.RunError, match="without item features"):
        bench.check_algorithm("own.py:MostRated")


def test_an_own_metric_is_told_that_ids_are_text(capsys):
    def has_three(recommended, relevant):
        return 3 in recommended

    bench.run(dataset=generated_ratings(), metrics=has_three)
    assert "gets ids as text" in capsys.readouterr().err


def test_a_shorter_study_leaves_a_longer_one_whole(stored):
    longer, shorter = (
        bench.tune(algorithm="ease", trials=trials, **SMALL).to_dict()["study_run_id"] for trials in (5, 2)
    )
    recorded = {own.run_id: own.values["count/trials"] for own in stored(kind="study")}
    assert (recorded[longer], recorded[shorter]) == (5, 2)


@pytest.fixture
def stand_in(monkeypatch):
    Path("ml-100k").mkdir()
    generated_ratings().to_csv("ml-100k/u.data", sep="\t", header=False, index=False)
    monkeypatch.setenv("RECSYS_BENCH_DATA", ".")


def test_a_partial_reproduction_keeps_the_other_cells(stand_in, workspace):
    values = [bench.reproduce(tables=[9], algorithms=[name]).cells["value"][0] for name in ("sar", "svd")]
    for name in ("table-9.md", "cells.csv"):
        assert all(f"{value:.4f}"[:5] in (workspace / "tables" / name).read_text() for value in values)
    assert pd.read_csv(workspace / "tables/cells.csv")["value"].count() == 18


def test_fits_of_one_name_are_announced_once(stand_in, cli):
    assert "will train als (2 fits)\n" in cli("reproduce", "algorithms=[als]", "datasets=[ml-100k]").err


def test_the_error_of_a_comparison_holds_the_other_results():
    with pytest.raises(bench.RunError, match="ZeroDivisionError") as raised:
        bench.compare(algorithms=["ease", plug_in("1 / 0"), "popularity"], seeds=1, **SMALL)
    assert raised.value.result.results["algorithm"].tolist() == ["ease", "popularity"]


def test_the_plot_against_k_shows_the_mean_of_the_seeds(monkeypatch):
    from matplotlib.axes import Axes

    drawn, plot = [], Axes.plot
    monkeypatch.setattr(
        Axes, "plot", lambda axes, *points, **style: drawn.append(points) or plot(axes, *points, **style)
    )
    mean = bench.compare(algorithms=["random", "popularity"], seeds=3, **SMALL).results["mean"][0]
    at_ten = [y[x.index(10)] for x, y, *_ in drawn if isinstance(x, tuple) and x[:4] == (1, 2, 5, 10)]
    assert pytest.approx(mean) in at_ten


def test_lists_too_short_for_r_precision_are_counted(capsys):
    result = bench.evaluate(
        truth=pairs({"u": "A B C", "v": "A"}),
        recommendations=pairs({"u": "A B", "v": "A B"}, "rank"),
        metrics="r_precision",
        k=2,
    )
    assert result.counts["lists_short_for_r_precision"] == 1 and "lower bound" in capsys.readouterr().err


def test_a_comparison_states_its_protocol_its_other_tests_and_short_names(workspace):
    Path("deep/folder").mkdir(parents=True)
    models = [plug_in(name="deep/folder/own.py"), "ease"]
    result = bench.compare(
        "split.validation=true", "dataset.core=2", dataset="ratings.csv", algorithms=models, k=[5, 10], seeds=1
    )
    for text in (str(result), (workspace / "report.html").read_text()):
        assert re.search("Split per_item .*validation rows, not trained on; filters core=2", text)
        assert "Paired tests of ndcg@10" in text and "more metrics" in text and "deep/folder" not in text


def test_test_rows_in_train_are_not_blamed_on_the_lists(capsys):
    truth = pairs({"u": "A B"})
    bench.evaluate(truth=truth, train=pairs({"u": "A B C"}), recommendations=pairs({"u": "A B"}, "rank"))
    error = capsys.readouterr().err
    assert "are also in train" in error and "were seen in training" not in error


def test_tune_tests_its_own_objective():
    assert "hit_rate@10" in bench.tune(algorithm="ease", trials=1, objective="hit_rate", **SMALL).metrics


def test_compiling_is_timed_apart_from_training():
    kernel = "__import__('numba').njit(lambda x: x + 1)(train.matrix.getnnz(axis=0))"
    Path("own.py").write_text(MOST_RATED.replace("train.matrix.getnnz(axis=0)", kernel))
    assert bench.run(algorithm="own.py:MostRated", **SMALL).to_dict()["costs"]["compile_seconds"] > 0


def test_conventions_that_all_lack_the_metric(cli):
    arguments = ("truth=ratings.csv", "predictions=ratings.csv", "convention=[lenskit,rectools]", "metrics=rmse")
    assert "None of the conventions" in cli("evaluate", *arguments, status=2).err


def test_als_says_that_it_diverged():
    with pytest.raises(bench.RunError, match="diverged"):
        bench.run(dataset=generated_ratings().eval("rating = rating * 1e30"), algorithm="als")


def test_a_plug_in_leaves_sys_path_as_it_was(monkeypatch):
    monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])
    before = sys.path.copy()
    bench.run(algorithm="my_model.py:MostRated", **SMALL)
    assert sys.path == before


def test_logging_silences_the_messages(capsys):
    logger = logging.getLogger("bench")
    logger.setLevel(logging.ERROR)
    try:
        bench.run(**SMALL)
    finally:
        logger.setLevel(logging.INFO)
    assert capsys.readouterr().err == ""


def test_the_later_of_a_key_and_a_mapping_wins():
    first, second = ("split.seed", 3), ("split", {"name": "per_user", "seed": 9})
    assert Composer().command("run", [first, second])["split"]["seed"] == 9
    assert Composer().command("run", [second, first])["split"]["seed"] == 3
    assert Composer().command("run", [first, ("split", "per_user")])["split"]["seed"] == 3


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
    key, choice = (f"{group}.path", "a.csv"), (group, entry)
    assert Composer().command("run", [key, choice])[group]["path"] == path
    assert Composer().command("run", [choice, key])[group]["path"] == "a.csv"


def test_figures_name_their_data_and_learning_curves_keep_their_values(monkeypatch):
    from matplotlib.axes import Axes

    Path("my_model.py").write_text(
        MOST_RATED.replace("train):", "train, log):\n        log(1, loss=800), log(2, loss=750), log(3, loss=740)")
    )
    drawn, plot = [], Axes.plot
    monkeypatch.setattr(
        Axes, "plot", lambda axes, *points, **style: drawn.append(points) or plot(axes, *points, **style)
    )
    bench.compare(algorithms=["my_model.py:MostRated", "ease"], seeds=1, **SMALL)
    assert (800, 750, 740) in [tuple(own[1]) for own in drawn if isinstance(own[1], tuple)]
    figures = [Path(path) for path in bench.write_report(export="svg").exports]
    assert figures and all("ratings.csv" in path.read_text() for path in figures)
