"""On this machine: fits that use one thread run side by side, and the others one at a time on all threads."""

import queue
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bench.execution.executors.base import Executor, Started, Work, carry_out, crashed_twice
from bench.execution.executors.serial import SerialSettings
from bench.fitting.apart import compute_apart
from bench.fitting.task import RunContents, Watch
from bench.plugins.processes import Crash, Processes, shared_processes
from bench.support.cores import cores
from bench.support.memory import available_memory
from bench.support.messages import say

_WORTH_A_PROCESS = 8  # estimated seconds that running side by side must save
_BYTES_AT_FIRST, _BYTES_PER_ROW = 1 << 29, 600


class Local:
    def __init__(self, threads: int, processes: Processes) -> None:
        self.threads, self.processes = threads, processes
        self.lanes = min(threads, cores())
        self.largest_fit = 0  # in bytes

    def run(self, work: Sequence[Work], started: Started) -> Iterator[tuple[int, RunContents]]:
        single = [number for number, fit in enumerate(work) if fit.single_threaded]
        single.sort(key=lambda number: -work[number].seconds)
        if self.lanes < 2 or sum(work[number].seconds for number in single[1:]) < _WORTH_A_PROCESS:
            single = []
        for number, fit in enumerate(work):
            if number not in single:
                yield number, carry_out(self.processes, fit, self.threads, started(number))
        if single:
            yield from self._side_by_side(work, single, started)

    def _has_room(self, work: Work, running: int) -> bool:
        """Each fit, those still growing too, is taken to need as much as the largest so far."""
        in_use = self.processes.memory_of_each()
        self.largest_fit = max([self.largest_fit, *in_use])
        needed = max(self.largest_fit, _BYTES_AT_FIRST + _BYTES_PER_ROW * len(work.data.train))
        return available_memory() + sum(in_use) > (running + 1) * needed

    def _side_by_side(
        self, work: Sequence[Work], waiting: list[int], started: Started
    ) -> Iterator[tuple[int, RunContents]]:
        lanes = min(self.lanes, len(waiting))
        # A task's number with an epoch's values, with its result, or with None if its process died.
        events: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
        running, to_run_alone, watches = set[int](), set[int](), dict[int, Watch]()

        def note_epoch(number: int, *epoch: Any) -> None:
            events.put((number, epoch))

        def compute(number: int) -> None:
            fit, result = work[number], None
            try:
                result = compute_apart(self.processes, fit.task, fit.shared, 1, partial(note_epoch, number))
            except Crash:
                result = None
            except Exception as error:
                result = RunContents(error=f"The fit could not be sent to a process: {error!r}. Try executor=serial.")
            events.put((number, result))

        def fill_lanes() -> None:
            while waiting and len(running) < lanes and not running & to_run_alone:
                if running and (waiting[0] in to_run_alone or not self._has_room(work[waiting[0]], len(running))):
                    return
                number = waiting.pop(0)
                watches[number] = watches.get(number) or started(number)
                running.add(number)
                pool.submit(compute, number)

        with ThreadPoolExecutor(lanes) as pool:
            try:
                fill_lanes()
                while running:
                    number, event = events.get()
                    if isinstance(event, tuple):
                        watches[number](*event)
                        continue
                    running.remove(number)
                    if event is None and number not in to_run_alone:
                        say(f"The process of {work[number].task.title} died. It will run again, alone.")
                        to_run_alone.add(number)
                        waiting.append(number)
                        fill_lanes()
                        continue
                    result = event or crashed_twice()
                    result.tags["side_by_side"] = str(lanes)
                    self.largest_fit = max(self.largest_fit, int(result.metrics.get("memory/peak_mb", 0)) << 20)
                    fill_lanes()
                    yield number, result
            finally:
                if running:
                    self.processes.close()


class LocalSettings(SerialSettings):
    @contextmanager
    def open(self, threads: int, scratch: Path) -> Iterator[Executor]:
        with shared_processes() as processes:
            yield Local(threads, processes)
