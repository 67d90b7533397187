"""No finished run is lost, and no unfinished one is reused."""

import errno
import json
import resource
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import bench
from bench.fitting.task import RunContents
from bench.tracking import workspace as workspaces
from bench.tracking.mlflow_internals import sqlite_uri
from bench.tracking.mlflow_store import MlflowStore
from bench.tracking.opening import open_store
from bench.tracking.records import RunDescription
from tests.helpers import MOST_RATED, start
from tests.tracking.users import contents, wait_until

pytestmark = pytest.mark.slow

RUN = ("run", "dataset=ratings.csv", "metrics=ndcg")
# A file that a plug-in names in full is a dependency of every fit, so each seed looks for a file by its number.
STALLS = """
    def __init__(self, seed):
        import pathlib, time
        deadline = time.monotonic() + 300
        while pathlib.Path(f"stall-{seed}").exists() and time.monotonic() < deadline:
            pathlib.Path(f"stalled-{seed}").touch()
            time.sleep(0.05)
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill -9"])
def test_an_interrupted_sweep_goes_on_where_it_stopped(stop, cli, stored):
    Path("my_model.py").write_text(MOST_RATED + STALLS)
    Path("stall-2").touch()
    sweep = (*RUN, "-m", "algorithm=my_model.py:MostRated", "seed=1,2", "format=json")
    process = start(*sweep, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
    wait_until(Path("stalled-2").exists, process)
    assert len(stored("RUNNING")) == 1  # another command leaves a live run alone
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    assert (len(stored("RUNNING")), len(stored("KILLED"))) == (0, 1)
    Path("stall-2").unlink()
    assert [result["reused"] for result in cli(*sweep).json] == [True, False]


def test_a_full_disk_while_storing(cli, stored, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    cli(*RUN)
    with monkeypatch.context() as patch:
        patch.setattr(MlflowStore, "attach", full)
        assert "No space left" in cli(*RUN, "algorithm=als", status=1).err
    assert not stored("RUNNING")
    assert [cli(*RUN, *more, "format=json").json["reused"] for more in ([], ["algorithm=als"])] == [True, False]


def test_a_disk_that_refuses_the_database_too(cli, stored):
    cli(*RUN)
    process = start(
        *RUN, "algorithm=random", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8_192, 8_192))
    )
    error = process.communicate()[1]
    assert process.returncode == 1 and "could not be stored: the disk refused it" in error and "Traceback" not in error
    assert cli(*RUN, "format=json").json["reused"] and not stored("RUNNING")


def test_a_full_database_is_named_wherever_it_fills(workspace):
    """SQLite's limit on pages gives the error of a full disk. Each write fails in another part of MLflow."""
    from sqlalchemy import event

    def allow_no_more_pages(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")

    many = {f"name {number}": number for number in range(500)}
    writes = [
        lambda store, _: store.start(RunDescription("run", "second", tags=many)),
        lambda store, run_id: store.finish(run_id, RunContents(metrics=many)),
        lambda store, run_id: store.finish(run_id, RunContents(tags=many)),
    ]
    for write in writes:
        with pytest.raises(bench.RunError) as caught, open_store("results") as store:
            run_id = store.start(RunDescription("run", "first"))
            engine = store.client._tracking_client.store.engine
            event.listen(engine, "checkout", allow_no_more_pages)
            write(store, run_id)
        event.remove(engine, "checkout", allow_no_more_pages)
        assert str(caught.value).startswith("Results could not be stored: the disk is full (database or disk is full).")


def test_runs_are_listed_from_a_disk_that_takes_nothing_more(cli):
    cli(*RUN)
    process = start("runs", "format=json", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)))
    output, error = process.communicate()
    assert process.returncode == 0, error
    assert len(json.loads(output)["runs"]) == 2


@pytest.mark.parametrize(("name", "reused"), [("users.parquet", False), ("per_user.parquet", True)])
def test_a_truncated_artifact_is_made_again(name, reused, cli, workspace):
    first = cli(*RUN, "format=json").json
    (path,) = workspace.rglob(name)
    path.write_bytes(path.read_bytes()[:100])
    again = cli(*RUN, "format=json")
    assert "damaged" in again.err and again.json["run_id"] != first["run_id"]
    assert (again.json["reused"], again.json["metrics"]) == (reused, first["metrics"])


def test_six_commands_at_once_in_an_empty_workspace(workspace):
    processes = [start(*RUN, "algorithm=random", f"seed={seed}", "workspace=empty") for seed in range(6)]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 6, errors
    with open_store("empty") as store:
        assert [record.status for record in store.search(None)] == ["FINISHED"] * 12


@pytest.mark.parametrize("transfer", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_workspace_reuses_its_fits_without_touching_the_original(transfer, cli, workspace):
    cli(*RUN)
    transfer(workspace, "other place é %20 #1?")
    before = contents(workspace)
    for more, reused in (("k=5", True), ("algorithm=random", False)):
        assert cli(*RUN, more, "workspace=other place é %20 #1?", "format=json").json["reused"] == reused
    assert contents(workspace) == before


def test_a_newer_format_is_refused_untouched(cli, workspace):
    (workspace / "workspace.json").write_text(json.dumps({"format": workspaces.FORMAT + 1}))
    before = contents(workspace)
    assert "Upgrade recsys-bench" in cli(*RUN, status=2).err
    assert contents(workspace) == before


def test_a_newer_schema_is_refused(cli, workspace):
    database = workspace / "mlflow.db"
    with closing(sqlite3.connect(database)) as sql, sql:
        sql.execute("UPDATE alembic_version SET version_num = 'future'")
    assert "newer MLflow" in cli(*RUN, status=2).err


def test_a_corrupt_database_is_left_alone(cli, workspace):
    database = workspace / "mlflow.db"
    database.write_text("no database" * 100)
    assert "cannot be used" in cli(*RUN, status=2).err
    assert database.read_text() == "no database" * 100


def test_an_older_schema_is_migrated_with_a_backup(cli, workspace):
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config

    first = cli(*RUN, "format=json").json
    shutil.copytree(workspace, "old")  # a path that MLflow has no open connection to
    command.downgrade(_get_alembic_config(sqlite_uri(Path("old/mlflow.db").resolve())), "-1")
    again = cli(*RUN, "workspace=old", "format=json")
    assert "Migrating" in again.err and again.json["run_id"] == first["run_id"]
    assert len(list(Path("old").glob("mlflow.*.backup.db"))) == 1


def test_a_failing_run_does_not_stop_the_others(cli, stored):
    Path("bad.py").write_text(MOST_RATED.replace("self.counts = ", "self.counts = 1 / 0 * "))
    finished = cli(*RUN, "-m", "algorithm=bad.py:MostRated,popularity", "format=json", status=1)
    assert ["error" in result for result in finished.json] == [True, False]
    assert 'bad.py", line 6, in fit' in finished.err and "fit_task.py" not in finished.err
    assert len(stored("FAILED")) == 1


def test_a_failing_run_raises_its_cause_in_python(workspace):
    Path("bad.py").write_text(MOST_RATED.replace("self.counts = ", "self.counts = 1 / 0 * "))
    with pytest.raises(bench.RunError, match="ZeroDivisionError"):
        bench.run(dataset="ratings.csv", algorithm="bad.py:MostRated")
