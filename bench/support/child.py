"""A Python process of our own, which we talk to through its standard input and output.

Unlike multiprocessing's, it never imports the user's script again, and a daemon may start one.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Any

import psutil

_WATCH_SECONDS = 0.2
# Before anything can print, the two pipes move to numbers of their own. What is printed then goes to standard error.
_START = """
import os, sys
pipes = os.dup(0), os.dup(1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
parent, sys.path[:] = int(sys.argv[1]), sys.argv[2:]
del sys.argv[1:]
import bench.support.child
bench.support.child._pipes, bench.support.child._parent = pipes, parent
from {module} import main
main()
"""
# In a child, _START sets these: the descriptors to read from and to write to, and the id of the process that made it.
_pipes = (-1, -1)
_parent = 0


class Connection:
    """Carries Python values between two of our own processes. No file or stranger is ever at the other end."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._reader = reader
        self._writer = writer
        self._sending = threading.RLock()

    def send(self, value: Any) -> None:
        message = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        with self._sending:
            self._writer.write(message)
            self._writer.flush()

    def recv(self) -> Any:
        """The next value. Raises EOFError once the other process is gone."""
        try:
            return pickle.load(self._reader)  # noqa: S301
        except pickle.UnpicklingError as error:  # it died halfway through a message
            raise EOFError from error

    def close(self) -> None:
        for stream in (self._writer, self._reader):
            with suppress(OSError):
                stream.close()

    def let_go(self) -> None:
        """In a forked copy of the process: give up the pipes, which would otherwise hide the original's death."""
        with open(os.devnull, "r+b") as nowhere:
            for stream in (self._reader, self._writer):
                os.dup2(nowhere.fileno(), stream.fileno())


class Child:
    """Runs the function `main` of a module, which calls `serve`.

    Attributes:
        connection: our end of the connection that `serve` gives to the child.
    """

    def __init__(self, module: str, environment: Mapping[str, str] | None = None) -> None:
        command = [sys.executable, "-c", _START.format(module=module), str(os.getpid()), *sys.path]
        # In a session of its own, so that Ctrl-C reaches only the parent, which decides what to keep.
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, start_new_session=True
        )
        assert self.process.stdout and self.process.stdin
        self.connection = Connection(self.process.stdout, self.process.stdin)

    def kill(self) -> None:
        """End it, and every process that it started."""
        if self.process.poll() is None:
            kill_descendants(self.process.pid)
            self.process.kill()
        self.process.wait()
        self.connection.close()


def kill_descendants(pid: int) -> None:
    """End every process that this one started, and those that they started."""
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def end_with_parents() -> None:
    """Have this process, and those that it starts, end as soon as its parent or the command does."""

    def is_alive(process: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
        return False

    def watch() -> None:
        with suppress(psutil.Error):
            parents = [psutil.Process(pid) for pid in {_parent, os.getppid()}]
            while all(map(is_alive, parents)):
                time.sleep(_WATCH_SECONDS)
        kill_descendants(os.getpid())
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def serve(follow_parent: bool = True) -> Iterator[Connection]:
    """The child's end of the connection. The block ends quietly when the parent hangs up."""
    if follow_parent:
        end_with_parents()
    with suppress(EOFError, ConnectionError), open(_pipes[0], "rb") as reader, open(_pipes[1], "wb") as writer:
        yield Connection(reader, writer)
