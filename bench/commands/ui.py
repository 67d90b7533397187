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
from typing import Annotated

import psutil
from pydantic import Field

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.report.writing import write_report
from bench.support.atomic import write_whole
from bench.support.errors import RunError
from bench.support.messages import say, warn
from bench.support.spec import CountOrZero
from bench.tracking.mlflow_settings import MLFLOW_ENVIRONMENT
from bench.tracking.opening import open_store
from bench.tracking.settings import CommandSettings
from bench.tracking.store import Store

_HOST = "127.0.0.1"
_START_SECONDS = 120


class UISettings(CommandSettings):
    port: Annotated[CountOrZero, Field(le=65_535)]


def _free_port(wanted: int) -> int:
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
    latest_runs = [record for name in of_commands or experiments for record in store.search(None, name, 1)]
    newest = max(latest_runs, key=lambda record: record.started, default=None)
    return f"/#/experiments/{newest.experiment_id if newest else 0}/runs?workflowType=machine_learning"


def _answers(port: int) -> bool:
    with suppress(OSError), closing(http.client.HTTPConnection(_HOST, port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


def _stop(server: subprocess.Popen[bytes]) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(server.pid)
        for process in [*parent.children(recursive=True), parent]:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
    server.wait()


@contextmanager
def serving(settings: UISettings) -> Iterator[tuple[str, subprocess.Popen[bytes] | None]]:
    """The link to the runs, and the server. A tracking server has its own UI, so none is started for it."""
    with open_store(settings.destination, create=False) as store:
        page, port = _runs_page(store), 0 if store.is_server else _free_port(settings.port)
        write_whole(store.workspace.folder / ".ui", str(port))
        write_report(store, images=True)
    if store.is_server:
        yield store.address + page, None
        return
    log_path = store.workspace.folder / "ui.log"
    options = ["--host", _HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    options += ["--default-artifact-root", store.workspace.artifacts_uri]
    # The store goes by environment, where a password in its URI stays out of the process list.
    variables = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_BACKEND_STORE_URI": store.uri}
    say("Starting MLflow's UI")
    with log_path.open("wb") as log:
        command = [sys.executable, "-m", "mlflow", "server", *options]
        server = subprocess.Popen(
            command,
            cwd=log_path.parent,
            env=MLFLOW_ENVIRONMENT | dict(os.environ) | variables,
            stdout=log,
            stderr=log,
        )
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RunError(f"MLflow's UI did not start. See {log_path}.")
            time.sleep(0.2)
        yield f"http://{_HOST}:{port}{page}", server
    finally:
        _stop(server)


def settings_of(config: Config, composer: Composer) -> UISettings:
    return composer.settings(UISettings, config)


def execute(settings: UISettings) -> None:
    with serving(settings) as (link, server), suppress(KeyboardInterrupt):
        print(json.dumps({"url": link}) if settings.format == "json" else f"Open {link}", flush=True)
        if server:
            say("Ctrl-C stops it.")
            if server.wait() > 0:
                raise RunError("MLflow's UI stopped. See ui.log in the workspace.")
