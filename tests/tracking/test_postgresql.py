"""Workspaces that share a real PostgreSQL database, which the tests start on a Unix socket."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

import bench
from bench.tracking.opening import open_store
from tests.tracking.users import contents

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]

SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}


@pytest.fixture(scope="module")
def server():
    """The URI of a database. PostgreSQL refuses to run as root, so root runs it as nobody."""
    pytest.importorskip("psycopg", reason="needs PostgreSQL's driver, psycopg")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if initdb is None:
        pytest.skip("needs PostgreSQL's initdb, on the path or where Debian puts it")
    programs, user = Path(initdb).resolve().parent, "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is private, and too long for a socket
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            subprocess.run([programs / program, "-D", "data", *arguments], cwd=folder, user=user, check=True)

        call("initdb", "--username=bench", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        call("pg_ctl", "start", "--wait", "--log=log", "-o", f"-k {folder} -c listen_addresses= -c fsync=off")
        try:
            yield f"postgresql+psycopg://bench@/postgres?host={folder}"
        finally:
            call("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture
def shared(server, monkeypatch):
    """Options for calls on the database. Each test has another prefix, since making the tables takes seconds."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
    return {"experiment_prefix": f"{uuid.uuid4().hex}: "}


def test_each_workspace_keeps_its_files_to_itself(shared):
    first = bench.run(**SMALL, **shared, workspace="first")
    before = contents("first")
    second = bench.run(**SMALL, **shared, workspace="second")
    comparison = bench.compare(**SMALL, **shared, algorithms=["ease", "popularity"], seeds=1, workspace="second")
    bench.write_report(**shared, workspace="second")
    assert contents("first") == before and second.metrics == first.metrics
    assert first.run_id in set(bench.runs(**shared, workspace="first")["run_id"]) - {second.run_id}
    shutil.rmtree("first")
    assert bench.run(**SMALL, **shared, workspace="second").run_id == second.run_id
    assert comparison.run_id in bench.write_report(**shared, workspace="second").path.read_text()


def test_a_delete_leaves_the_other_workspace_alone(shared):
    for name in ("first", "second"):
        bench.run(**SMALL, **shared, workspace=name)
    bench.runs(**shared, id="*", delete=True, confirm=True, workspace="second")
    assert [len(bench.runs(**shared, workspace=name)) for name in ("first", "second")] == [2, 0]


def test_a_moved_workspace_keeps_its_runs(shared):
    first = bench.run(**SMALL, **shared, workspace="here")
    shutil.move("here", "there")
    assert bench.run(**SMALL, **shared, workspace="there").run_id == first.run_id
    assert bench.run(**SMALL, **shared, k=5, workspace="there").reused
    bench.write_report(**shared, workspace="there")
    assert not Path("here").exists()


def test_an_absent_database_is_named_without_its_password(monkeypatch, tmp_path):
    pytest.importorskip("psycopg", reason="needs PostgreSQL's driver, psycopg")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"postgresql+psycopg://me:s3cret@/runs?host={tmp_path}")
    with pytest.raises(bench.InputError, match="cannot be opened: connection") as caught, open_store("results"):
        pass
    assert "s3cret" not in str(caught.value)
