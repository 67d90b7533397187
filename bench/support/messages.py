"""Progress and warnings, through the logger `bench`. They go to standard error unless logging is set up otherwise."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

LOGGER = logging.getLogger("bench")


def _reaches_the_console_anyway() -> bool:
    """Whether the caller has set up logging that shows our records, as `logging.basicConfig` does."""
    handlers = logging.getLogger().handlers if LOGGER.propagate else []
    consoles = (sys.stderr, sys.stdout, sys.__stderr__, sys.__stdout__)
    return any(getattr(handler, "stream", handler) in consoles for handler in handlers)


class _StandardError(logging.Handler):
    """Looks the stream up each time, since notebooks and tests replace it."""

    def emit(self, record: logging.LogRecord) -> None:
        if not _reaches_the_console_anyway():
            prefix = f"{record.levelname.capitalize()}: " if record.levelno >= logging.WARNING else ""
            print(prefix + record.getMessage(), file=sys.stderr, flush=True)


LOGGER.addHandler(_StandardError())
LOGGER.setLevel(LOGGER.level or logging.INFO)


@contextmanager
def silenced() -> Iterator[None]:
    """For work that is done again later, and will say then what it has to say."""
    was_disabled = LOGGER.disabled
    LOGGER.disabled = True
    try:
        yield
    finally:
        LOGGER.disabled = was_disabled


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
    """A tqdm bar that appears only when the work is long."""
    from tqdm import tqdm

    options = {"desc": description, "total": total, "unit": unit, "delay": 2, "leave": False}
    if sys.stderr.isatty() and LOGGER.isEnabledFor(logging.INFO):
        return tqdm(**options)
    return tqdm(**options, file=_PlainLines(), mininterval=15, maxinterval=60)
