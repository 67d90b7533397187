"""A real tracking server on loopback, also behind a proxy that fails."""

import http.client
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest

import bench
from bench.commands import ui
from bench.tracking.mlflow_internals import upgrade_database
from bench.tracking.mlflow_settings import MLFLOW_ENVIRONMENT
from bench.tracking.opening import open_store
from bench.tracking.records import RunDescription
from tests.helpers import MOST_RATED, ROOT, in_a_new_folder, start
from tests.tracking.users import wait_until

pytestmark = pytest.mark.slow

PASSWORD = "s3cret-Pa55"


@contextmanager
def server_in(folder):
    """The address of a tracking server on the database in this folder."""
    port = ui.free_port(0)
    options = ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    options += ["--backend-store-uri", "sqlite:///mlflow.db"]
    environment = os.environ | MLFLOW_ENVIRONMENT | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen(
        [sys.executable, "-m", "mlflow", "server", *options], cwd=folder, env=environment, stderr=subprocess.DEVNULL
    )
    try:
        wait_until(lambda: ui.answers(port), server)
        yield f"http://127.0.0.1:{port}"
    finally:
        ui.stop(server)


@pytest.fixture
def tracking_server(workspace, monkeypatch):
    with server_in(workspace) as uri:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield uri


def test_everything_works_on_a_tracking_server(tracking_server, cli):
    options = {"dataset": "ratings.csv", "metrics": "ndcg"}
    first = bench.run(**options, algorithm="ease", workspace="mine")
    with open_store("mine") as store:
        abandoned = store.start(RunDescription("run", "never finished"))
    assert bench.run(**options, algorithm="ease", k=5, workspace="theirs").reused
    bench.compare(**options, algorithms=["ease", "popularity"], trials=1, workspace="theirs")
    page = Path("theirs/report.html").read_text()
    assert f"{tracking_server}/#/experiments/" in page and first.run_id in page and "Comparison: ease" in page
    assert cli("ui", "workspace=theirs").out.startswith(f"Open {tracking_server}/#/experiments/")
    for workspace, status in (("theirs", "RUNNING"), ("mine", "KILLED")):
        with open_store(workspace) as store:
            assert store.get(abandoned).status == status
    assert not list(Path().glob("*/mlflow.db"))[1:] and not Path("mine/artifacts").exists()


def test_an_earlier_releases_runs_count_in_experiments_that_were_renamed_on_a_server(workspace, request):
    shutil.unpack_archive(ROOT / "tests/compatibility/workspace-0.2.0.tar.xz", workspace)
    upgrade_database(workspace / "mlflow.db")
    with closing(sqlite3.connect(workspace / "mlflow.db")) as database, database:
        names = dict(database.execute("SELECT run_uuid, e.name FROM runs JOIN experiments e USING (experiment_id)"))
        database.execute("UPDATE experiments SET name = 'mine ' || name, artifact_location = 'mlflow-artifacts:/'")
        database.execute(
            "UPDATE runs SET artifact_uri = replace(artifact_uri, 'file:///workspace', 'mlflow-artifacts:')"
        )
    shutil.copytree(workspace / "artifacts", workspace / "mlartifacts/artifacts")
    request.getfixturevalue("tracking_server")
    with open_store("mine") as store:
        records = store.search()
        assert {record.run_id: f"recsys-bench: {record.experiment}" for record in records} == names
        assert store.artifacts(records[0])


class Proxy(BaseHTTPRequestHandler):
    """Answers 503 to the requests that its server's `fails` picks, and passes the others on."""

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.logins.add(self.headers.get("Authorization"))
        if self.server.fails(self.command, self.path):
            return self.send_error(503)
        upstream = http.client.HTTPConnection(self.server.upstream)
        upstream.request(self.command, self.path, body, {"Content-Type": self.headers.get("Content-Type", "")})
        reply = upstream.getresponse()
        content = reply.read()
        self.send_response(reply.status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = relay

    def log_message(self, *arguments):
        pass


@contextmanager
def proxy_for(uri):
    """A proxy on loopback, whose `fails` is yet to be set."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.upstream = uri.removeprefix("http://")
        proxy.logins = set()
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


class Outcome(NamedTuple):
    """A command's status and all that it printed, and the fits trained and waiting when it had ended."""

    status: int
    output: str
    fits_trained: int
    fits_waiting: int


def run_in_workspace_mine(*arguments):
    process = start(*arguments, "workspace=mine")
    output = "".join(process.communicate())
    trained = Path("fits.txt").read_text().count("fit\n") if Path("fits.txt").exists() else 0
    return Outcome(process.returncode, output, trained, len(list(Path("mine/outbox").rglob("fit.json"))))


def uploads(method, path):
    return method == "PUT"


@pytest.fixture(scope="module")
def outages(tmp_path_factory, empty_workspace):
    """The outcomes of commands that run one after another on a server that fails in several ways."""
    run = ("run", "dataset=ratings.csv", "algorithm=my_model.py:MostRated")
    hiccups = iter(range(6))
    steps = {
        "down": (lambda *_: True, run),
        "sweep without uploads": (uploads, (*run, "-m", "seed=41,42")),
        "listing without uploads": (uploads, ["runs"]),
        "run without uploads": (uploads, run),
        "hiccups": (lambda method, _: method == "PUT" and next(hiccups, None) is not None, run),
        "no downloads": (lambda method, path: method == "GET" and path.endswith(".parquet"), run),
        "report": (lambda *_: False, ["report"]),
    }
    with (
        in_a_new_folder(tmp_path_factory, empty_workspace) as folder,
        server_in(folder / "results") as uri,
        proxy_for(uri) as proxy,
        pytest.MonkeyPatch.context() as patch,
    ):
        counting = MOST_RATED.replace("axis=0)", "axis=0)\n        print('fit', file=open('fits.txt', 'a'))")
        Path("my_model.py").write_text(counting)
        patch.setenv("NO_PROXY", "127.0.0.1")
        patch.setenv("MLFLOW_TRACKING_URI", f"http://me:{PASSWORD}@127.0.0.1:{proxy.server_port}")
        patch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "0")
        patch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_JITTER", "0")
        outcomes = {}
        for name, (fails, arguments) in steps.items():
            proxy.fails = fails
            outcomes[name] = run_in_workspace_mine(*arguments)
        with open_store("mine") as store:
            stored = repr(store.search(None)) + Path("mine/report.html").read_text()
            store.client.delete_experiment(store.experiments()["run"])
        outcomes["deleted experiment"] = run_in_workspace_mine(*run)
        return SimpleNamespace(outcomes=outcomes, stored=stored, logins=proxy.logins, port=proxy.server_port)


def test_nothing_trains_while_the_server_is_down(outages):
    outcome = outages.outcomes["down"]
    assert outcome.status == 2 and "cannot be opened" in outcome.output and outcome.fits_trained == 0


def test_fits_that_cannot_be_sent_wait_on_disk(outages):
    outcome = outages.outcomes["sweep without uploads"]
    assert outcome.status == 1 and "is trained, and waits" in outcome.output and outcome.fits_waiting == 2


def test_a_waiting_fit_blocks_no_other_command(outages):
    outcome = outages.outcomes["listing without uploads"]
    assert outcome.status == 0 and "It stays in" in outcome.output


def test_a_run_whose_fit_still_waits_says_so(outages):
    outcome = outages.outcomes["run without uploads"]
    assert outcome.status == 1 and "is trained, and waits" in outcome.output


def test_waiting_fits_are_sent_through_a_few_failures(outages):
    outcome = outages.outcomes["hiccups"]
    assert outcome.status == 0 and "A stored fit was reused" in outcome.output and outcome.fits_waiting == 0


def test_a_failed_download_is_not_taken_for_damage(outages):
    outcome = outages.outcomes["no downloads"]
    assert outcome.status == 1 and "could not hand over" in outcome.output and "damaged" not in outcome.output


def test_a_failing_server_costs_no_fit(outages):
    outcome = outages.outcomes["report"]
    assert outcome.status == 0 and outcome.fits_trained == 2


def test_a_deleted_experiment_comes_with_the_command_that_restores_it(outages):
    command = f"MLFLOW_TRACKING_URI=http://127.0.0.1:{outages.port} mlflow experiments restore"
    assert command in outages.outcomes["deleted experiment"].output


def test_the_password_is_never_shown(outages):
    assert PASSWORD not in outages.stored + "".join(outcome.output for outcome in outages.outcomes.values())


def test_every_request_has_the_login(outages):
    assert len(outages.logins) == 1 and None not in outages.logins


def test_a_fit_that_the_server_refuses_fails_alone(tracking_server, monkeypatch):
    folders = []

    def is_of_the_first_fit(method, path):
        if method == "PUT":
            folders.append(path.partition("/artifacts/")[2].rpartition("/")[0])
        return method == "PUT" and folders[-1] == folders[0]

    with proxy_for(tracking_server) as proxy:
        proxy.fails = is_of_the_first_fit
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        with pytest.raises(bench.RunError, match=r"ease on ratings.csv failed: It is trained, and waits") as raised:
            bench.compare(dataset="ratings.csv", algorithms=["ease", "popularity", "itemknn"], workspace="mine")
    assert set(raised.value.result.results["algorithm"]) == {"popularity", "itemknn"}
    assert len(list(Path("mine/outbox").rglob("fit.json"))) == 1
