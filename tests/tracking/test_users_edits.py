"""What users do in MLflow's UI changes no table, and costs no training."""

import shutil
from pathlib import Path

import pytest

import bench
from tests.helpers import generated_ratings
from tests.tracking.users import all_runs, as_a_user, edit_every_tag, shown_by_report, visible_tags

SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}


def run_every_command():
    return [
        bench.run(algorithm="ease", **SMALL).run_id,
        bench.compare(algorithms=["ease", "popularity"], seeds=1, **SMALL).run_id,
        bench.tune(algorithm="ease", trials=1, **SMALL).to_dict()["fit_run_id"],
        str(bench.reproduce(tables=[9], algorithms=["sar"]).to_dict()["cells"]),
    ]


@pytest.fixture(scope="module")
def used_folder(tmp_path_factory, empty_workspace):
    """A folder with data and a workspace in which every command has run, and what those returned."""
    folder = tmp_path_factory.mktemp("used")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        for name, value in (("DATA", "."), ("DOWNLOAD", "none"), ("CACHE", "cache")):
            patch.setenv(f"RECSYS_BENCH_{name}", value)
        shutil.copytree(empty_workspace, "results")
        Path("ml-100k").mkdir()
        generated_ratings().to_csv("ratings.csv", index=False)
        generated_ratings(seed=1).to_csv("ml-100k/u.data", sep="\t", header=False, index=False)
        return folder, run_every_command(), shown_by_report()


@pytest.fixture
def used(used_folder, monkeypatch):
    folder, results, shown = used_folder
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    monkeypatch.setenv("RECSYS_BENCH_DATA", ".")
    return results, shown


def tag_all_with_9(client):
    edit_every_tag(client, "9")


def delete_every_tag(client):
    for run in all_runs(client):
        for name in visible_tags(run):
            client.delete_tag(run.info.run_id, name)


def pass_the_experiments_names_round(client):
    experiments = client.search_experiments()
    for experiment in experiments:
        client.rename_experiment(experiment.experiment_id, f"mine {experiment.experiment_id}")
    for experiment, other in zip(experiments[2:], experiments, strict=False):
        client.rename_experiment(experiment.experiment_id, other.name)


def log_lookalike_runs(client):
    for run in all_runs(client):
        for names in (visible_tags(run), run.data.tags):
            tags = {name: run.data.tags[name] for name in names}
            run_id = client.create_run(run.info.experiment_id, tags=tags).info.run_id
            client.log_metric(run_id, "ndcg_at_10", 0.999)
            client.set_terminated(run_id)


@pytest.mark.parametrize(
    "edit", [tag_all_with_9, delete_every_tag, pass_the_experiments_names_round, log_lookalike_runs]
)
def test_an_edit_changes_no_table_and_nothing_is_made_again(edit, used):
    results, shown = used
    with as_a_user() as client:
        edit(client)
    assert shown_by_report() == shown
    assert run_every_command() == results


def test_users_can_filter_by_the_documented_tags(used):
    with as_a_user() as client:
        experiment = client.get_experiment_by_name("recsys-bench: reproduce")
        query = (
            "tags.`table` = '9' and tags.algorithm = 'sar' and tags.dataset = 'ml-100k' and tags.kind = 'evaluation'"
        )
        runs = client.search_runs([experiment.experiment_id], query)
    assert sorted(run.data.tags["convention"] for run in runs) == ["paper", "standard"]


def test_new_runs_join_a_renamed_experiment(used):
    with as_a_user() as client:
        experiment_id = client.get_experiment_by_name("recsys-bench: run").experiment_id
        client.rename_experiment(experiment_id, "my thesis")
        assert client.get_run(bench.run(algorithm="popularity", **SMALL).run_id).info.experiment_id == experiment_id


def test_deleting_everything_spares_a_users_run(used):
    with as_a_user() as client:
        theirs = client.create_run(client.get_experiment_by_name("recsys-bench: run").experiment_id).info.run_id
        client.set_terminated(theirs)
    bench.runs(id="*", delete=True, confirm=True)
    with as_a_user() as client:
        assert [run.info.run_id for run in all_runs(client)] == [theirs]
