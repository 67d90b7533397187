"""Progress and warnings. They go to standard error, which leaves standard output to results."""

import sys
from typing import Any


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"Warning: {text}")


class _PlainLines:
    """For a log file: each state of a bar is a line of its own."""

    def write(self, text: str) -> None:
        if text.strip():
            say(text.strip())


def progress_bar(description: str, total: int | None = None, unit: str = "it") -> Any:
    """A bar that appears only when the work is long."""
    from tqdm import tqdm

    in_a_log = {} if sys.stderr.isatty() else {"file": _PlainLines(), "mininterval": 15, "maxinterval": 60}
    return tqdm(desc=description, total=total, unit=unit, delay=2, leave=False, **in_a_log)
