"""The latest rows of all, by share or from a date on."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from bench.data.dataset import Dataset
from bench.data.filters import Filters
from bench.data.interactions import Interactions
from bench.data.provenance import Provenance
from bench.data.tabular.times import parse_date
from bench.protocols.split import Split
from bench.protocols.splits.by_time import ByTime
from bench.protocols.splits.periods import Window, dates_covered
from bench.protocols.splits.splitter import Cut, Shuffling, Splitter, tails
from bench.support.errors import InputError
from bench.support.spec import Share


class GlobalTime(Shuffling, ByTime):
    """`date` takes the place of `test_share`. The rows from `end` on are in no part."""

    test_share: Share
    date: str | None = None
    end: str | None = None

    cuts_each_user: ClassVar[bool] = False

    def split_dataset(self, dataset: Dataset, filters: Filters) -> tuple[Split, Provenance]:
        rows = dataset.interactions
        self.require_timestamps(rows)
        end = np.inf if self.end is None else parse_date(self.end, "split.end")
        if self.date is not None:
            window = Window(parse_date(self.date, "split.date"), end)
            window.check(rows.timestamps, "test part", "Change split.date or split.end.")
        elif rows.timestamps.min() >= end:
            raise InputError(f"No row lies before split.end={self.end}. {dates_covered(rows.timestamps)}")
        if self.end is not None:
            dataset = replace(dataset, interactions=rows.where(rows.timestamps < end).compact().interactions)
        return super().split_dataset(dataset, filters)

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
