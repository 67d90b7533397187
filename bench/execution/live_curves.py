"""Sending a fit's curves to MLflow while it trains."""

import threading
import uuid
from collections import Counter
from contextlib import suppress

from bench.fitting.task import RunContents
from bench.tracking.store import Store

_EVERY_SECONDS = 2.0
# The (epoch, value) points of each curve, by its name.
Curves = dict[str, list[tuple[int, float]]]


class LiveCurves:
    """Points go out in batches from a thread of their own, so that a slow store never holds up an epoch.

    Attributes:
        has_run: whether the store started a run for the fit. Without one, as while a store is down, nothing is sent.
        run_id: that run's, or else a new one under which the fit can wait in the outbox.
    """

    def __init__(self, store: Store, run_id: str | None) -> None:
        self.has_run = run_id is not None
        self.run_id = run_id or uuid.uuid4().hex
        self._store = store
        self._curves: Curves = {}
        self._sent_points: Counter[str] = Counter()
        self._ended = threading.Event()
        self._sender = threading.Thread(target=self._keep_sending, daemon=True)
        self._sender.start()

    def add(self, epoch: int, points: dict[str, float]) -> None:
        for name, value in points.items():
            self._curves.setdefault(name, []).append((epoch, value))

    def rest_of(self, result: RunContents) -> Curves:
        """Stop sending, and return the points of the finished fit that are not in the store yet."""
        self._stop()
        return self._unsent(result.curves or self._curves)

    def abandon(self) -> None:
        """The fit will not finish. Send what there is, and stop."""
        self._stop()
        self._send()

    def _stop(self) -> None:
        self._ended.set()
        self._sender.join()

    def _keep_sending(self) -> None:
        while not self._ended.wait(_EVERY_SECONDS):
            self._send()

    def _send(self) -> None:
        unsent = self._unsent(self._curves)
        if self.has_run and unsent:
            with suppress(Exception):  # what a failing store misses now goes with the finished fit
                self._store.log_curves(self.run_id, unsent)
                self._sent_points.update({name: len(points) for name, points in unsent.items()})

    def _unsent(self, curves: Curves) -> Curves:
        unsent = {}
        for name, points in curves.copy().items():  # a copy, since the fit may add a curve in the meantime
            new_points = points[self._sent_points[name] :]
            if new_points:
                unsent[name] = new_points
        return unsent
