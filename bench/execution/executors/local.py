"""On this machine: fits that use one thread run side by side, and the others one at a time on all threads.

The processes are those of `plugins/processes.py`, each awaited by a thread. In a process pool, such as loky's or the
standard library's, one crash would fail every running fit.
"""

import queue
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from bench.execution.executors.base import Executor, Started, Work, carry_out, crashed_twice
from bench.execution.executors.serial import SerialSettings
from bench.fitting.apart import compute_apart
from bench.fitting.task import RunContents, Watch
from bench.plugins.processes import Crash, Processes, shared_processes
from bench.support.cores import cores
from bench.support.memory import available_memory
from bench.support.messages import say

_WORTH_A_PROCESS = 8  # estimated seconds that running side by side must save
# A guess at a fit's memory, until a larger one has been seen.
_BYTES_AT_FIRST = 1 << 29
_BYTES_PER_ROW = 600


class LocalSettings(SerialSettings):
    @contextmanager
    def open(self, threads: int, scratch: Path) -> Iterator[Executor]:
        with shared_processes() as processes:
            yield Local(threads, processes)


class Local:
    def __init__(self, threads: int, processes: Processes) -> None:
        self.threads = threads
        self.processes = processes
        self.most_at_once = min(threads, cores())
        self._memory = _MemoryEstimate(processes)

    def run(self, work: Sequence[Work], started: Started) -> Iterator[tuple[int, RunContents]]:
        together = self._to_run_side_by_side(work)
        for number, fit in enumerate(work):
            if number not in together:
                yield number, carry_out(self.processes, fit, self.threads, started(number))
        if together:
            yield from _SideBySide(work, together, self.most_at_once, self.processes, self._memory, started).run()

    def _to_run_side_by_side(self, work: Sequence[Work]) -> list[int]:
        """The numbers of the single-threaded fits, longest first. There are none if that would save too little."""
        numbers = [number for number, fit in enumerate(work) if fit.single_threaded]
        numbers.sort(key=lambda number: -work[number].seconds)
        saved_seconds = sum(work[number].seconds for number in numbers[1:])
        if self.most_at_once < 2 or saved_seconds < _WORTH_A_PROCESS:
            return []
        return numbers


class _MemoryEstimate:
    """Each fit, those still growing too, is taken to need as much as the largest so far."""

    def __init__(self, processes: Processes) -> None:
        self._processes = processes
        self._largest_bytes = 0

    def note(self, result: RunContents) -> None:
        self._largest_bytes = max(self._largest_bytes, int(result.metrics.get("memory/peak_mb", 0)) << 20)

    def has_room_for(self, fit: Work, running: int) -> bool:
        in_use = self._processes.memory_of_each()
        self._largest_bytes = max([self._largest_bytes, *in_use])
        needed = max(self._largest_bytes, _BYTES_AT_FIRST + _BYTES_PER_ROW * len(fit.data.train))
        return available_memory() + sum(in_use) > (running + 1) * needed


class _Epoch(NamedTuple):
    watch: Watch
    number: int
    points: dict[str, float]


class _SideBySide:
    """Runs fits in a process each. One that crashes runs once more, alone, since memory may have run out."""

    def __init__(
        self,
        work: Sequence[Work],
        numbers: list[int],
        most_at_once: int,
        processes: Processes,
        memory: _MemoryEstimate,
        started: Started,
    ) -> None:
        self._work = work
        self._most_at_once = min(most_at_once, len(numbers))
        self._processes = processes
        self._memory = memory
        self._started = started
        self._waiting = list(numbers)
        self._running: dict[Future[RunContents], int] = {}
        self._crashed: set[int] = set()
        self._watches: dict[int, Watch] = {}
        # The threads put each epoch and each finished future here, so that only the caller's thread acts on them.
        self._events: queue.SimpleQueue[_Epoch | Future[RunContents]] = queue.SimpleQueue()

    def run(self) -> Iterator[tuple[int, RunContents]]:
        with ThreadPoolExecutor(self._most_at_once) as pool:
            try:
                self._start_more(pool)
                while self._running:
                    future = self._next_finished()
                    number = self._running.pop(future)
                    result = self._result_of(future, number)
                    self._start_more(pool)  # first, so that the cores work while the caller stores the result
                    if result is not None:
                        yield number, result
            finally:
                if self._running:  # the pool would wait for them
                    self._processes.close()

    def _start_more(self, pool: ThreadPoolExecutor) -> None:
        while self._waiting and self._may_start(self._waiting[0]):
            number = self._waiting.pop(0)
            if number not in self._watches:
                self._watches[number] = self._started(number)
            future = pool.submit(self._compute, self._work[number], self._watches[number])
            self._running[future] = number
            future.add_done_callback(self._events.put)

    def _may_start(self, number: int) -> bool:
        if not self._running:
            return True
        if len(self._running) >= self._most_at_once or self._crashed & {number, *self._running.values()}:
            return False
        return self._memory.has_room_for(self._work[number], len(self._running))

    def _compute(self, fit: Work, watch: Watch) -> RunContents:
        def put_epoch(epoch: int, points: dict[str, float]) -> None:
            self._events.put(_Epoch(watch, epoch, points))

        return compute_apart(self._processes, fit.task, fit.shared, 1, put_epoch)

    def _next_finished(self) -> Future[RunContents]:
        """Wait for a fit to end, and pass on the epochs that come in the meantime."""
        while True:
            event = self._events.get()
            if not isinstance(event, _Epoch):
                return event
            event.watch(event.number, event.points)

    def _result_of(self, future: Future[RunContents], number: int) -> RunContents | None:
        """None if the fit now waits for its second attempt."""
        try:
            result = future.result()
        except Crash:
            if number not in self._crashed:
                say(f"The process of {self._work[number].task.title} died. It will run again, alone.")
                self._crashed.add(number)
                self._waiting.append(number)
                return None
            result = crashed_twice()
        except Exception as error:
            result = RunContents(error=f"The fit could not be sent to a process: {error!r}. Try executor=serial.")
        result.tags["side_by_side"] = str(self._most_at_once)
        self._memory.note(result)
        return result
