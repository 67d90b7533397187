"""Progress and warnings, through the logger `bench`. They go to standard error unless logging is set up otherwise."""

import logging
import sys
from typing import Any

LOGGER = logging.getLogger("bench")


class _StandardError(logging.Handler):
    """Looks the stream up each time, since notebooks and tests replace it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.capitalize()}: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


LOGGER.addHandler(_StandardError())
LOGGER.setLevel(LOGGER.level or logging.INFO)
LOGGER.propagate = False


def say(text: str) -> None:
    LOGGER.info(text)


def warn(text: str) -> None:
    LOGGER.warning(text)


def complain(text: str) -> None:
    LOGGER.error(text)


class _PlainLines:
    """For a log file: each state of a bar is a line of its own."""

    def write(self, text: str) -> None:
        if text.strip():
            say(text.strip())


def progress_bar(description: str, total: int | None = None, unit: str = "it") -> Any:
    """A bar that appears only when the work is long."""
    from tqdm import tqdm

    is_shown = sys.stderr.isatty() and LOGGER.isEnabledFor(logging.INFO)
    in_a_log = {} if is_shown else {"file": _PlainLines(), "mininterval": 15, "maxinterval": 60}
    return tqdm(desc=description, total=total, unit=unit, delay=2, leave=False, **in_a_log)
