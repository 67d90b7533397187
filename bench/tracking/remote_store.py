"""The stand-in, in a command's process, for the store in the process of `service.py`."""

import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

from bench.support.errors import StoreError
from bench.tracking import service
from bench.tracking.store import Store
from bench.tracking.workspace import Workspace

_SECONDS_TO_END = 5
Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


def _passed_on(
    method: Callable[Concatenate[Store, Parameters], Returned],
) -> Callable[Concatenate["RemoteStore", Parameters], Returned]:
    """A method with the same signature, which has the store's process make the call."""

    def call(store: "RemoteStore", /, *arguments: Parameters.args, **options: Parameters.kwargs) -> Returned:
        value: Returned = store._ask(service.Request(method.__name__, arguments, options))
        return value

    return call


class RemoteStore:
    """A `Store` that takes one of `service.idle_processes`, and gives it back when it is released."""

    def __init__(self, workspace: Workspace, experiment_prefix: str) -> None:
        self.workspace = workspace
        self._child = service.idle_processes.pop()
        self._one_call_at_a_time = threading.Lock()
        self._reply_is_due = False
        try:
            arguments = (workspace.for_another_process(), experiment_prefix)
            opened: service.Opened = self._ask(service.Request(service.OPEN, arguments, {}))
        except BaseException:
            self._child.kill()
            raise
        self.uri = opened.uri
        self.address = opened.address
        self.is_server = opened.is_server
        self.external_uri = opened.external_uri

    experiments = _passed_on(Store.experiments)
    search = _passed_on(Store.search)
    get = _passed_on(Store.get)
    remaining = _passed_on(Store.remaining)
    history = _passed_on(Store.history)
    refused_fits = _passed_on(Store.refused_fits)
    artifacts = _passed_on(Store.artifacts)
    first_whole = _passed_on(Store.first_whole)
    size = _passed_on(Store.size)
    can_attach = _passed_on(Store.can_attach)
    attach = _passed_on(Store.attach)
    start = _passed_on(Store.start)
    resume = _passed_on(Store.resume)
    log_curves = _passed_on(Store.log_curves)
    set_tag = _passed_on(Store.set_tag)
    touch = _passed_on(Store.touch)
    finish = _passed_on(Store.finish)
    delete = _passed_on(Store.delete)
    check_prefix = _passed_on(Store.check_prefix)

    def release(self) -> None:
        service.idle_processes.append(self._child)

    def abandon_open_runs(self, status: str) -> None:
        # If a call was cut off, the process does it by itself when the connection closes.
        with suppress(StoreError):
            self._ask(service.Request("abandon_open_runs", (status,), {}))
        self._child.connection.close()
        with suppress(subprocess.TimeoutExpired):
            self._child.process.wait(_SECONDS_TO_END)
        self._child.kill()

    def _ask(self, request: service.Request) -> Any:
        with self._one_call_at_a_time:
            if self._reply_is_due:  # it would be taken for the reply to this request
                raise StoreError("The store's process was interrupted.")
            self._reply_is_due = True
            try:
                self._child.connection.send(request)
                reply: service.Reply = self._child.connection.recv()
            except (EOFError, ConnectionError):
                raise StoreError("The store's process ended. Finished runs are kept, and will be reused.") from None
            self._reply_is_due = False
        if reply.error:
            raise reply.error
        return reply.value
