"""MLflow's UI, started light and on loopback."""

import http.client
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Annotated, NamedTuple

import psutil
from pydantic import Field

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.report.writing import UI_PORT_FILE, write_report
from bench.support.atomic import write_whole
from bench.support.errors import RunError
from bench.support.messages import say, warn
from bench.support.spec import CountOrZero
from bench.tracking.mlflow_settings import MLFLOW_ENVIRONMENT
from bench.tracking.opening import open_store
from bench.tracking.settings import CommandSettings
from bench.tracking.store import Store
from bench.tracking.ui_app import APP_NAME

_HOST = "127.0.0.1"
_START_SECONDS = 120


class UISettings(CommandSettings):
    """If the `port` is 0 or busy, any free one is taken."""

    port: Annotated[CountOrZero, Field(le=65_535)]


class ServedUI(NamedTuple):
    """The link to the runs, and our server. A tracking server has its own UI, so none is started for it."""

    link: str
    server: subprocess.Popen[bytes] | None


def free_port(wanted: int) -> int:
    """That port on loopback, or another if it is 0 or busy."""
    try:
        probe = socket.create_server((_HOST, wanted))
    except OSError:
        probe = socket.create_server((_HOST, 0))
        warn(f"Port {wanted} is busy, so the UI takes another.")
    with probe:
        return int(probe.getsockname()[1])


def _runs_page(store: Store) -> str:
    """MLflow's own first page shows no runs, so link to those of the experiment that was used last."""
    experiments = list(store.experiments())
    of_commands = [name for name in experiments if name not in ("fits", "papers")]
    latest_runs = [run for name in of_commands or experiments for run in store.search(None, name, 1)]
    newest = max(latest_runs, key=lambda run: run.started, default=None)
    return f"/#/experiments/{newest.experiment_id if newest else 0}/runs?workflowType=machine_learning"


def answers(port: int) -> bool:
    """Whether an MLflow server on loopback is up at this port."""
    with suppress(OSError), closing(http.client.HTTPConnection(_HOST, port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


def stop(server: subprocess.Popen[bytes]) -> None:
    """End the server with its workers."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(server.pid)
        for process in [*parent.children(recursive=True), parent]:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
    server.wait()


def _start_server(store: Store, port: int, log_path: Path) -> subprocess.Popen[bytes]:
    options = ["--host", _HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    options += ["--default-artifact-root", store.workspace.artifacts_uri, "--app-name", APP_NAME]
    # The store goes by environment, where a password in its URI stays out of the process list.
    variables = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_BACKEND_STORE_URI": store.uri}
    with log_path.open("wb") as log:
        return subprocess.Popen(
            [sys.executable, "-m", "mlflow", "server", *options],
            cwd=log_path.parent,
            env=MLFLOW_ENVIRONMENT | dict(os.environ) | variables,
            stdout=log,
            stderr=log,
        )


@contextmanager
def serving(settings: UISettings) -> Iterator[ServedUI]:
    """Have the UI up within the block, and point the report's links at it."""
    with open_store(settings.destination, create=False) as store:
        page = _runs_page(store)
        port = 0 if store.is_server else free_port(settings.port)
        write_whole(store.workspace.folder / UI_PORT_FILE, str(port))
        write_report(store, anew=True)
    if store.is_server:
        yield ServedUI(store.address + page, None)
        return
    say("Starting MLflow's UI")
    log_path = store.workspace.folder / "ui.log"
    server = _start_server(store, port, log_path)
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not answers(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RunError(f"MLflow's UI did not start. See {log_path}.")
            time.sleep(0.2)
        yield ServedUI(f"http://{_HOST}:{port}{page}", server)
    finally:
        stop(server)


def settings_of(config: Config, composer: Composer) -> UISettings:
    return composer.settings(UISettings, config)


def execute(settings: UISettings) -> None:
    """Print the link, and serve until Ctrl-C."""
    with serving(settings) as (link, server), suppress(KeyboardInterrupt):
        print(json.dumps({"url": link}) if settings.format == "json" else f"Open {link}", flush=True)
        if server:
            say("Ctrl-C stops it.")
            if server.wait() > 0:
                raise RunError("MLflow's UI stopped. See ui.log in the workspace.")
