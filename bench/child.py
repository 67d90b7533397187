"""A Python process of our own, joined by a private socket pair. Unlike multiprocessing's, it never imports the
user's script again, and a daemon may start one.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe


class Child:
    """Runs the `main` of a module, which calls `serve`."""

    def __init__(self, module: str) -> None:
        self.connection, theirs = Pipe()
        script = f"import sys; sys.path[:] = sys.argv[2:]; from {module} import main; main()"
        command = [sys.executable, "-c", script, str(theirs.fileno()), *sys.path]
        with theirs:
            # In a session of its own, so that Ctrl-C reaches only the parent, which decides what to keep.
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=2, pass_fds=[theirs.fileno()], start_new_session=True
            )

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def _follow(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os.killpg(0, signal.SIGKILL)


@contextmanager
def serve() -> Iterator[Connection]:
    """The child's end. The child ends with its parent."""
    threading.Thread(target=_follow, args=(os.getppid(),), daemon=True).start()
    connection = Connection(int(sys.argv[1]))
    os.set_inheritable(connection.fileno(), False)
    # A forked data loader that kept the socket open would hide this process's death.
    os.register_at_fork(after_in_child=connection.close)
    with suppress(EOFError, ConnectionError):
        yield connection
