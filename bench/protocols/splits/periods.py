"""Stretches of time, and how messages and tables spell them."""

from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from bench.support.errors import InputError

DAY = 86_400


def as_date(seconds: float) -> str:
    """The date in UTC, with its time unless that is midnight. A number that can be no date stays a number."""
    try:
        moment = datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)
    except (ValueError, OverflowError, OSError):
        return f"{seconds:g}"
    return moment.isoformat().removesuffix("T00:00:00")


def dates_covered(timestamps: np.ndarray, is_whole: bool = True) -> str:
    """A sentence for an error. Unless `is_whole`, these are the times of a training part."""
    first, last = (as_date(moment // DAY * DAY) for moment in (timestamps.min(), timestamps.max()))
    return f"The data {'' if is_whole else 'before the test window '}covers {first} to {last}."


class Window(NamedTuple):
    """The time from `start` until just before `end`, in seconds since 1970."""

    start: float
    end: float

    def __str__(self) -> str:
        if self.end == np.inf:
            return f"from {as_date(self.start)} on"
        return f"from {as_date(self.start)} until {as_date(self.end)}"

    def holds(self, timestamps: np.ndarray) -> np.ndarray:
        return (self.start <= timestamps) & (timestamps < self.end)

    def check(self, timestamps: np.ndarray, name: str, remedy: str, is_whole: bool = True) -> None:
        """Refuse a window that holds none of these times, or that none precedes. `name` is what errors call it."""
        if not self.holds(timestamps).any():
            raise InputError(f"The {name} {self} holds no row. {dates_covered(timestamps, is_whole)} {remedy}")
        if timestamps.min() >= self.start:
            raise InputError(f"The {name} {self} has no row before it. {dates_covered(timestamps, is_whole)} {remedy}")
