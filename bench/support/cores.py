"""How many cores this process may use."""

import os

_MAX_DEFAULT_THREADS = 8


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_threads() -> int:
    return min(cores(), _MAX_DEFAULT_THREADS)
