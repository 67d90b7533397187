"""How many cores this process may use."""

import os

_MAX_DEFAULT_THREADS = 8


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def default_threads() -> int:
    """The threads of a fit, unless the user gives a number."""
    return min(cores(), _MAX_DEFAULT_THREADS)
