"""A backtest: train on all rows before a window of time, and test on that window."""

from typing import Annotated, Self

from pydantic import Field

from bench.data.interactions import Interactions
from bench.data.tabular.times import parse_date
from bench.protocols.splits.at_moments import AtMoments, Sides
from bench.protocols.splits.periods import DAY, Window, as_date, dates_covered
from bench.protocols.splits.splitter import LoadDataset, Splitter
from bench.support.errors import InputError
from bench.support.spec import Positive

_LATEST_DATE = 7e9  # in the year 2191. A higher number is no time in seconds
_REMEDY = "Change split.days, split.end or splits."


class TimeWindows(AtMoments):
    """The window is the `days` before `end`. By default it ends with the UTC day of the last row."""

    days: Annotated[Positive, Field(ge=0.001, le=36_500)]
    end: str | None = None

    def _ending_with(self, rows: Interactions) -> Self:
        if self.end is not None:
            return self
        self.require_timestamps(rows)
        latest = rows.timestamps.max()
        if not 0 <= latest < _LATEST_DATE:
            raise InputError(f"split={self.name} needs dates, and {latest:g} is none. Give dataset.date_format.")
        return self.but(end=as_date((latest // DAY + 1) * DAY))

    def settled(self, load: LoadDataset) -> Self:
        return self._ending_with(load().interactions)

    @property
    def window(self) -> Window | None:
        if self.end is None:
            return None
        end = parse_date(self.end, "split.end")
        return Window(end - self.days * DAY, end)

    def _earlier(self, windows: int) -> Self:
        if self.end is None:  # the rows that it gets will end where the later window starts
            return self
        return self.but(end=as_date(parse_date(self.end, "split.end") - windows * self.days * DAY))

    def repeated(self, count: int) -> list[Self]:
        """The last `count` windows, oldest first."""
        return [self._earlier(windows) for windows in reversed(range(count))]

    def check_repeated(self, tests: list[Interactions]) -> None:
        """Windows share no row."""

    def for_validation(self) -> Splitter:
        """The window before this one."""
        if self.validation_share is not None:
            raise InputError(f"split={self.name} validates on a window, not on a share. Use split.validation=true.")
        return self._earlier(1)

    def sides(self, rows: Interactions, held_part: str) -> Sides:
        window = self._ending_with(rows).window
        assert window is not None
        if held_part == "test":
            self.require_timestamps(rows)
        window.check(rows.timestamps, f"{held_part} window", _REMEDY, is_whole=held_part == "test")
        return Sides(rows.timestamps < window.start, window.holds(rows.timestamps))

    def nothing_to_judge(self, rows: Interactions, held_part: str) -> str:
        window = self._ending_with(rows).window
        return f"{dates_covered(rows.timestamps, held_part == 'test')} The {held_part} window {window} is empty"
