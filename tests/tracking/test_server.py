"""A real tracking server on loopback, also behind a proxy that fails."""

import http.client
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import bench
from bench.commands import ui
from bench.tracking import address
from bench.tracking.mlflow_internals import upgrade_database
from bench.tracking.mlflow_settings import MLFLOW_ENVIRONMENT
from bench.tracking.opening import open_store
from bench.tracking.records import RunDescription
from tests.helpers import MOST_RATED, ROOT, start

PASSWORD = "s3cret-Pa55"


@pytest.fixture
def tracking_server(workspace, monkeypatch):
    port = ui._free_port(0)
    options = [
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
        "--backend-store-uri",
        "sqlite:///mlflow.db",
    ]
    environment = os.environ | MLFLOW_ENVIRONMENT | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen(
        [sys.executable, "-m", "mlflow", "server", *options], cwd=workspace, env=environment, stderr=subprocess.DEVNULL
    )
    try:
        while not ui._answers(port):
            assert server.poll() is None
            time.sleep(0.2)
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield f"http://127.0.0.1:{port}"
    finally:
        ui._stop(server)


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


def test_a_failing_server_costs_no_fit_and_shows_no_password(tracking_server, monkeypatch):
    Path("my_model.py").write_text(
        MOST_RATED.replace("axis=0)", "axis=0)\n        print('fit', file=open('fits.txt', 'a'))")
    )
    proxy, outputs = ThreadingHTTPServer(("127.0.0.1", 0), Proxy), []
    proxy.upstream, proxy.logins = tracking_server.removeprefix("http://"), set()
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:{PASSWORD}@127.0.0.1:{proxy.server_port}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "0")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_JITTER", "0")

    def run(fails, *arguments):
        proxy.fails = fails
        process = start(
            *(arguments or ("run", "dataset=ratings.csv", "algorithm=my_model.py:MostRated")), "workspace=mine"
        )
        outputs.append("".join(process.communicate()))
        return process.returncode, outputs[-1]

    status, output = run(lambda *_: True)
    assert status == 2 and "cannot be opened" in output and not Path("fits.txt").exists()
    sweep = ("run", "-m", "dataset=ratings.csv", "algorithm=my_model.py:MostRated", "seed=41,42")
    status, output = run(lambda method, _: method == "PUT", *sweep)
    assert status == 1 and "is trained, and waits" in output and len(list(Path("mine/outbox").rglob("fit.json"))) == 2
    status, output = run(lambda method, _: method == "PUT", "runs")
    assert status == 0 and "It stays in" in output
    status, output = run(lambda method, _: method == "PUT")
    assert status == 1 and "is trained, and waits" in output
    hiccups = iter(range(6))
    status, output = run(lambda method, _: method == "PUT" and next(hiccups, None) is not None)
    assert status == 0 and "A stored fit was reused" in output and not list(Path("mine/outbox").rglob("fit.json"))
    status, output = run(lambda method, path: method == "GET" and path.endswith(".parquet"))
    assert status == 1 and "could not hand over" in output and "damaged" not in output
    assert run(lambda *_: False, "report")[0] == 0 and Path("fits.txt").read_text() == "fit\nfit\n"
    with open_store("mine") as store:
        outputs += [repr(store.search(None)), Path("mine/report.html").read_text()]
        store.client.delete_experiment(store.experiments()["run"])
    assert (
        f"MLFLOW_TRACKING_URI=http://127.0.0.1:{proxy.server_port} mlflow experiments restore"
        in run(lambda *_: False)[1]
    )
    proxy.shutdown()
    assert PASSWORD not in "".join(outputs) and len(proxy.logins) == 1 and None not in proxy.logins


def test_a_fit_that_the_server_refuses_fails_alone(tracking_server, monkeypatch):
    proxy, uploads = ThreadingHTTPServer(("127.0.0.1", 0), Proxy), []

    def is_of_the_first_fit(method, path):
        if method == "PUT":
            uploads.append(path.partition("/artifacts/")[2].rpartition("/")[0])
        return method == "PUT" and uploads[-1] == uploads[0]

    proxy.upstream, proxy.logins, proxy.fails = tracking_server.removeprefix("http://"), set(), is_of_the_first_fit
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{proxy.server_port}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with pytest.raises(bench.RunError, match=r"ease on ratings.csv failed: It is trained, and waits") as raised:
        bench.compare(dataset="ratings.csv", algorithms=["ease", "popularity", "itemknn"], workspace="mine")
    proxy.shutdown()
    assert set(raised.value.result.results["algorithm"]) == {"popularity", "itemknn"}
    assert len(list(Path("mine/outbox").rglob("fit.json"))) == 1


def test_a_password_in_the_query_of_a_database_is_hidden(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"postgresql://db/mlflow?user=me&password={PASSWORD}@1&ssl=on")
    hidden = "postgresql://db/mlflow?user=me&password=***&ssl=on"
    assert address.without_password(uri) == address.redacted(uri) == hidden


def test_a_user_in_the_uri_goes_with_a_password_from_the_environment(monkeypatch):
    from mlflow.utils.credentials import read_mlflow_creds

    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", PASSWORD)
    with address.environment(address.login("http://me%40lab@127.0.0.1:5000")):
        assert read_mlflow_creds() == ("me@lab", PASSWORD)
