"""What users do in MLflow's UI changes no table, and costs no training."""

import shutil

import pytest

import bench
from tests.helpers import in_a_new_folder
from tests.tracking.users import (
    all_runs,
    as_a_user,
    edit_every_tag,
    shown_by_report,
    visible_tags,
    write_generated_ml_100k,
)

pytestmark = pytest.mark.slow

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
    with in_a_new_folder(tmp_path_factory, empty_workspace) as folder:
        write_generated_ml_100k(seed=1)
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


EDITS = [tag_all_with_9, delete_every_tag, pass_the_experiments_names_round, log_lookalike_runs]


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_changes_no_table(edit, used):
    _, shown = used
    with as_a_user() as client:
        edit(client)
    assert shown_by_report() == shown


@pytest.mark.parametrize("edit", EDITS)
def test_nothing_is_made_again_after_an_edit(edit, used):
    results, _ = used
    with as_a_user() as client:
        edit(client)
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
