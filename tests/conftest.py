import json
import os
import shutil
import threading
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# Two test processes share the cores, and idle OpenMP threads would spin on them.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

import pytest
from hypothesis import HealthCheck, settings

from bench.cli.main import main
from bench.tracking.opening import open_store
from tests.helpers import MOST_RATED, generated_ratings, load, paper_split

settings.register_profile(
    "quick", max_examples=20, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test runs in an empty folder, with an empty data cache, and downloads nothing."""
    for name in ("RECSYS_BENCH_DATA", "RECSYS_BENCH_MIRROR", "MLFLOW_TRACKING_URI"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("RECSYS_BENCH_DOWNLOAD", "none")
    monkeypatch.setenv("RECSYS_BENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def outside():
    """The folder of real data and of the authors' outputs, which may not be redistributed."""
    if not os.environ.get("RECSYS_BENCH_TEST_DATA"):
        pytest.skip("needs real data; set RECSYS_BENCH_TEST_DATA to its folder")
    return Path(os.environ["RECSYS_BENCH_TEST_DATA"])


@pytest.fixture
def real_data(outside, monkeypatch):
    monkeypatch.setenv("RECSYS_BENCH_DATA", str(outside / "data"))
    return outside / "data"


@pytest.fixture(scope="session")
def ml_100k(outside):
    return paper_split(load(str(outside / "data/ml-100k/u.data"), header=("user", "item", "rating", "timestamp")))


@pytest.fixture(scope="session")
def small_split():
    return paper_split(load(generated_ratings()))


@pytest.fixture(scope="session")
def empty_workspace(tmp_path_factory):
    """Creating MLflow's database takes seconds, so tests copy this one."""
    with open_store(tmp_path_factory.mktemp("empty") / "results") as store:
        return store.workspace.folder


@pytest.fixture
def workspace(empty_workspace, tmp_path):
    """The default workspace, beside generated ratings.csv and the plug-in my_model.py."""
    generated_ratings().to_csv(tmp_path / "ratings.csv", index=False)
    (tmp_path / "my_model.py").write_text(MOST_RATED)
    return shutil.copytree(empty_workspace, tmp_path / "results")


@pytest.fixture
def stored(workspace):
    """Search the workspace's runs."""

    def search(status="FINISHED", **tags):
        with open_store(workspace) as store:
            return store.search(status, **tags)

    return search


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(workspace, capsys):
    """Run a command in this process, and check its exit status."""

    def call(*arguments, status=0):
        capsys.readouterr()
        actual_status = main([str(argument) for argument in arguments])
        finished = Finished(actual_status, *capsys.readouterr())
        assert finished.status == status, finished.err
        return finished

    return call


class Mirror(SimpleHTTPRequestHandler):
    """Serves a folder. A file with a `.cut` beside it is broken off halfway, one with a `.busy` gets one 503,
    and one with an `.encoded` is said to be gzip-encoded.
    """

    def do_GET(self):
        busy = Path(self.translate_path(self.path) + ".busy")
        if busy.exists():
            busy.unlink()
            return self.send_error(503)
        return super().do_GET()

    def end_headers(self):
        if Path(self.translate_path(self.path) + ".encoded").exists():
            self.send_header("Content-Encoding", "gzip")
        super().end_headers()

    def copyfile(self, source, outputfile):
        content = source.read()
        outputfile.write(content[: len(content) // 2] if Path(source.name + ".cut").exists() else content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The folder that a loopback server offers in place of every publisher."""
    folder = tmp_path / "mirror"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Mirror, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        monkeypatch.setenv("RECSYS_BENCH_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("RECSYS_BENCH_DOWNLOAD", "all")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield folder
        server.shutdown()
