"""The latest rows of all, by share or from a date on."""

import numpy as np

from bench.data.interactions import Interactions
from bench.data.tabular.times import parse_date
from bench.protocols.splits.by_time import ByTime
from bench.protocols.splits.splitter import Cut, Shuffling, Splitter, tails
from bench.support.spec import Share


class GlobalTime(Shuffling, ByTime):
    test_share: Share
    date: str | None = None

    def cut_shuffled(self, shuffled: Interactions) -> Cut:
        self.require_timestamps(shuffled)
        if self.date is not None:
            return Cut(np.arange(len(shuffled)), shuffled.timestamps >= parse_date(self.date, "split.date"))
        by_time = np.argsort(shuffled.timestamps, kind="stable")
        return tails(by_time, np.array([0, len(shuffled)]), self.test_share)

    def cut_moments(self, data: Interactions, moments: np.ndarray, held_rows: np.ndarray) -> np.ndarray:
        moment = moments[held_rows].min() if self.date is None else parse_date(self.date, "split.date")
        return np.full(data.shape[0], moment)

    def for_validation(self) -> Splitter:
        return super().for_validation().but(date=None)
