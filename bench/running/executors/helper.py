"""A process that computes tasks for another. A crash takes only it down, and its fits may start processes."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import cloudpickle
import psutil

from bench.child import Child, serve
from bench.fitting.task import Computed, Watch
from bench.running.executors.base import carry_out


def pack(value: Any) -> bytes:
    return bytes(cloudpickle.dumps(value))


def crashed() -> Computed:
    return Computed(error="It killed 2 workers in turn, as a crash or a lack of memory does.")


class Helper:
    """The process starts on first use, and keeps the data that it was sent last."""

    def __init__(self) -> None:
        self.child: Child | None = None
        self.holds, self.highest = "", 0

    def close(self) -> None:
        child, self.child, self.holds = self.child, None, ""
        if child:
            child.kill()

    def memory(self) -> int:
        with suppress(psutil.Error):
            return int(psutil.Process(self.child.process.pid).memory_info().rss) if self.child else 0
        return 0

    def peak(self) -> int:
        self.highest = max(self.highest, self.memory())
        return self.highest

    def compute(
        self, task: bytes, digest: str, data: Callable[[], bytes], threads: int, watch: Watch
    ) -> Computed | None:
        """None if the process died."""
        child = self.child = self.child or Child(__name__)
        message = (task, None if digest == self.holds else data(), threads)
        try:
            child.connection.send(message)
            while isinstance(reply := child.connection.recv(), tuple):
                watch(*reply)
        except (EOFError, OSError):
            self.close()
            return None
        self.holds, self.highest = digest, max(self.highest, int(reply.metrics.get("memory/peak_mb", 0)) << 20)
        return reply


def main() -> None:
    with serve() as connection:
        data = None
        while True:
            task, packed, threads = connection.recv()
            data = data if packed is None else cloudpickle.loads(packed)
            connection.send(carry_out(cloudpickle.loads(task), data, threads, lambda *epoch: connection.send(epoch)))
