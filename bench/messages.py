"""Progress and warnings. They go to standard error, which leaves standard output to results."""

import sys
from typing import Any


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"Warning: {text}")


def progress_bar(description: str, total: int | None = None, unit: str = "it") -> Any:
    """A bar that appears only when the work is long, and redraws seldom in a log file."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(desc=description, total=total, unit=unit, delay=2, mininterval=interval, maxinterval=60, leave=False)
