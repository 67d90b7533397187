"""On this machine: fits that use one thread run side by side, and the others one at a time on all threads."""

import os
import queue
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from bench.cores import cores
from bench.fitting.task import Computed, Watch
from bench.messages import say
from bench.running.executors.base import Executor, Started, Work, carry_out
from bench.running.executors.helper import Helper, crashed, pack
from bench.running.executors.serial import SerialSettings

_WORTH_A_PROCESS = 8  # estimated seconds that running side by side must save
_BYTES_AT_FIRST, _BYTES_PER_ROW = 1 << 29, 600


class Local:
    def __init__(self, threads: int) -> None:
        self.threads, self.lanes = threads, min(threads, cores()) if os.name == "posix" else 1
        self.helpers: list[Helper] = []

    def close(self) -> None:
        for helper in self.helpers:
            helper.close()

    def run(self, work: Sequence[Work], started: Started) -> Iterator[tuple[int, Computed]]:
        single = sorted(
            (number for number, own in enumerate(work) if own.single_threaded), key=lambda own: -work[own].seconds
        )
        if self.lanes < 2 or sum(work[number].seconds for number in single[1:]) < _WORTH_A_PROCESS:
            single = []
        for number, own in enumerate(work):
            if number not in single:
                yield number, carry_out(own.task, own.data, self.threads, started(number))
        if single:
            yield from self._side_by_side(work, single, started)

    def _has_room(self, work: Work, busy: list[Helper]) -> bool:
        """Each fit, those still growing too, is taken to need as much as the largest so far."""
        needed = max([_BYTES_AT_FIRST + _BYTES_PER_ROW * len(work.data.train), *(own.peak() for own in self.helpers)])
        return psutil.virtual_memory().available + sum(own.memory() for own in busy) > (len(busy) + 1) * needed

    def _side_by_side(
        self, work: Sequence[Work], waiting: list[int], started: Started
    ) -> Iterator[tuple[int, Computed]]:
        self.helpers += [Helper() for _ in range(min(self.lanes, len(waiting)) - len(self.helpers))]
        events: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
        running: dict[int, Helper] = {}
        watches: dict[int, Watch] = {}
        alone: list[int] = []

        def compute(number: int, helper: Helper) -> None:
            own, result = work[number], None
            try:
                result = helper.compute(
                    pack(own.task),
                    own.data.identity,
                    partial(pack, own.data),
                    1,
                    lambda *epoch: events.put((number, epoch)),
                )
            except Exception as error:
                result = Computed(
                    error=f"The fit could not be sent to a process of its own: {error!r}. Try executor=serial."
                )
            events.put((number, result))

        def fill() -> None:
            while waiting and len(running) < len(self.helpers) and not set(alone) & set(running):
                if running and (waiting[0] in alone or not self._has_room(work[waiting[0]], [*running.values()])):
                    return
                number = waiting.pop(0)
                watches[number] = watches.get(number) or started(number)
                running[number] = next(helper for helper in self.helpers if helper not in running.values())
                pool.submit(compute, number, running[number])

        with ThreadPoolExecutor(len(self.helpers)) as pool:
            try:
                fill()
                while running:
                    number, event = events.get()
                    if isinstance(event, tuple):
                        watches[number](*event)
                        continue
                    del running[number]
                    if event is None and number not in alone:
                        say(f"The process of {work[number].task.title} died. It will run again, alone.")
                        alone.append(number)
                        waiting.append(number)
                        fill()
                        continue
                    fill()
                    result = event or crashed()
                    result.tags["side_by_side"] = str(len(self.helpers))
                    yield number, result
            finally:
                for helper in running.values():
                    helper.close()


class LocalSettings(SerialSettings):
    def open(self, threads: int, scratch: Path) -> AbstractContextManager[Executor]:
        return closing(Local(threads))
