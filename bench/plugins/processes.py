"""Calling a function in a fresh process. Nothing of an earlier call is left there, and a crash ends only that call.

Starting Python and NumPy takes a second. So on Linux one process starts them once, and forks for each call.
"""

import gc
import logging
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from typing import Any, NamedTuple

import cloudpickle
import psutil

from bench.support.child import Child, Connection, end_with_parents, kill_descendants, serve
from bench.support.errors import InputError, RunError
from bench.support.messages import LOGGER

_FORKS = sys.platform == "linux"  # macOS's system libraries do not survive a fork, and Windows has none
# Slow to import, and they start no thread or device while they are imported.
SAFE_TO_PRELOAD = frozenset({"torch", "cornac", "surprise"})
_HARNESS = "bench.fitting.warm_up"
_connection: Connection | None = None
libraries_of_the_harness: set[str] = set()


class Crash(RunError):
    """The process died before it answered."""


class Shared(NamedTuple):
    """A large first argument, which is sent only if the last call had another."""

    identity: str
    packed: Callable[[], bytes]


def pack(value: Any) -> bytes:
    return bytes(cloudpickle.dumps(value))


def report(*event: Any) -> None:
    """From inside a call: hand these values to the caller's `on_event`."""
    assert _connection
    _connection.send(("event", event))


class Process:
    """Answers one call at a time. `preloaded` names the libraries that each call finds imported."""

    def __init__(self) -> None:
        self.preloaded: frozenset[str] = frozenset()
        self._child: Child | None = None
        self._holds = ""

    def close(self) -> None:
        child, self._child, self._holds = self._child, None, ""
        if child:
            child.kill()

    def memory(self) -> int:
        """The bytes that its call takes now."""
        child = self._child
        with suppress(psutil.Error):
            if child:
                first = psutil.Process(child.process.pid)
                return int(max(process.memory_info().rss for process in [first, *first.children()]))
        return 0

    def call(self, packed: bytes, shared: Shared | None = None, on_event: Callable[..., None] | None = None) -> Any:
        """Call the packed function, with the shared value if there is one. Raises Crash if the process dies."""
        # With a fixed hash seed, a set of ids has the same order in every process.
        child = self._child = self._child or Child(__name__, {"PYTHONHASHSEED": "0"} | dict(os.environ))
        value = shared.packed() if shared and shared.identity != self._holds else None
        try:
            child.connection.send((packed, shared is not None, value, self.preloaded))
            self._holds = shared.identity if shared else self._holds
            kind, answer = _await_answer(child.connection, on_event)
        except BaseException:
            self.close()
            raise
        if not _FORKS:
            self.close()
        if kind == "error":
            raise answer
        return answer


def _await_answer(connection: Connection, on_event: Callable[..., None] | None) -> tuple[str, Any]:
    while True:
        try:
            kind, content = connection.recv()
        except (EOFError, OSError, ValueError):
            raise Crash("Its process died, as after a crash in compiled code or a lack of memory.") from None
        if kind == "printed":
            print(content, end="", file=sys.stderr, flush=True)
        elif kind == "logged":
            LOGGER.log(*content)
        elif kind == "event" and on_event:
            on_event(*content)
        elif kind != "event":
            return kind, content


class Processes:
    """The processes of one command. They start when first needed, and wait between calls."""

    def __init__(self) -> None:
        self._idle: list[Process] = []
        self._all: list[Process] = []
        self._choosing = threading.Lock()

    @contextmanager
    def one_for(self, libraries: Iterable[str] = (), computes: bool = True) -> Iterator[Process]:
        """A process for code that imports these libraries. It has no other library preloaded.

        One that `computes` nothing starts sooner, as it does without our code for fits.
        """
        wanted = SAFE_TO_PRELOAD & set(libraries) | ({_HARNESS} if computes else set())
        with self._choosing:
            fitting = [process for process in self._idle if process.preloaded <= wanted]
            process = max(fitting, key=lambda process: len(process.preloaded), default=None) or Process()
            if fitting:
                self._idle.remove(process)
            else:
                self._all.append(process)
        process.preloaded = wanted
        try:
            yield process
        finally:
            self._idle.append(process)

    def memory_of_each(self) -> list[int]:
        return [process.memory() for process in self._all if process not in self._idle]

    def close(self) -> None:
        for process in self._all:
            process.close()


_of_this_command: ContextVar[Processes | None] = ContextVar("processes", default=None)


@contextmanager
def shared_processes() -> Iterator[Processes]:
    """The processes of the enclosing block of this kind. The outermost block ends them."""
    if processes := _of_this_command.get():
        yield processes
        return
    processes = Processes()
    token = _of_this_command.set(processes)
    try:
        yield processes
    finally:
        _of_this_command.reset(token)
        processes.close()


class _Printed:
    """Takes what a call prints to the caller's standard error, which in a notebook is no file."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._pid, self._stream = connection, os.getpid(), sys.stderr

    def write(self, text: str) -> int:
        if os.getpid() != self._pid:
            return self._stream.write(text)
        self._connection.send(("printed", text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _Logged(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        assert _connection
        _connection.send(("logged", (record.levelno, record.getMessage())))


def _answer(connection: Connection, packed: bytes, arguments: tuple[Any, ...]) -> None:
    global _connection
    _connection = connection
    end_with_parents()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=connection.let_go)
    sys.stdout = sys.stderr = _Printed(connection)
    LOGGER.handlers, LOGGER.propagate = [_Logged()], False
    try:
        answer = "value", cloudpickle.loads(packed)(*arguments)
    except (InputError, RunError) as error:
        answer = "error", error
    except BaseException:
        answer = "error", RunError(traceback.format_exc().rstrip())
    kill_descendants(os.getpid())
    try:
        connection.send(answer)
    except Exception as error:  # it holds something that cannot leave this process
        connection.send(("error", RunError(f"Its result could not be handed over: {error!r}")))


def main() -> None:
    with serve(follow_parent=False) as connection:  # a thread that follows the parent would make forking unsafe
        gc.disable()
        import_module("bench.plugins.calling")
        shared = None
        while True:
            packed, takes_shared, value, preloaded = connection.recv()
            if _HARNESS in preloaded:
                import_module(_HARNESS)
            if not SAFE_TO_PRELOAD & sys.modules.keys():
                libraries_of_the_harness.update(name.partition(".")[0] for name in sys.modules)
            for library in preloaded if _FORKS else ():
                import_module(library)
            shared = shared if value is None else None  # the old one goes first, as both may be large
            shared = shared if value is None else cloudpickle.loads(value)
            del value
            gc.freeze()
            fork = os.fork() if _FORKS else 0
            if fork == 0:
                gc.enable()
                try:
                    _answer(connection, packed, (shared,) if takes_shared else ())
                except BaseException:
                    os._exit(1)
                os._exit(0)
            if os.waitpid(fork, 0)[1]:
                os._exit(1)
