"""Sending a fit's curves to MLflow while it trains."""

import threading
import uuid
from collections import Counter
from contextlib import suppress

from bench.fitting.task import RunContents
from bench.tracking.store import Store

_EVERY_SECONDS = 2.0
Curves = dict[str, list[tuple[int, float]]]


class LiveCurves:
    """Points go out in batches from a thread of their own, so that a slow store never holds up an epoch."""

    def __init__(self, store: Store, run_id: str | None) -> None:
        """Without a run, as while a store is down, it sends nothing."""
        self.store, self.has_run, self.run_id = store, run_id is not None, run_id or uuid.uuid4().hex
        self.ended = threading.Event()
        self.curves: Curves = {}
        self.sent: Counter[str] = Counter()
        self.thread = threading.Thread(target=self._keep_sending, daemon=True)
        self.thread.start()

    def add(self, epoch: int, points: dict[str, float]) -> None:
        for name, value in points.items():
            self.curves.setdefault(name, []).append((epoch, value))

    def _keep_sending(self) -> None:
        while not self.ended.wait(_EVERY_SECONDS):
            self._send()

    def _unsent(self, curves: Curves) -> Curves:
        return {name: rest for name, points in curves.copy().items() if (rest := points[self.sent[name] :])}

    def _send(self) -> None:
        with suppress(Exception):  # what a failing store misses now goes with the finished fit
            if self.has_run and (new := self._unsent(self.curves)):
                self.store.log_curves(self.run_id, new)
                self.sent.update({name: len(points) for name, points in new.items()})

    def rest_of(self, computed: RunContents) -> Curves:
        """Stop sending, and return the points that are not in the store yet."""
        self.ended.set()
        self.thread.join()
        return self._unsent(computed.curves or self.curves)

    def abandon(self) -> None:
        self.rest_of(RunContents())
        self._send()
