"""One side of a contest, in a process of its own. It does the work once for each line that it reads."""

import importlib
import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

THREADS = 2


class Timed(NamedTuple):
    """For work that times a part of itself, such as one step of many."""

    seconds: float
    result: Any


Work = Callable[[], Any]


def per_step(step: Callable[[], Any], steps: int) -> Timed:
    start = time.perf_counter()
    results = [float(step()) for _ in range(steps)]
    return Timed((time.perf_counter() - start) / steps, results)


def _peak_mb() -> float:
    """A forked process inherits its parent's getrusage peak, so on Linux the process's own is read."""
    status, unit = Path("/proc/self/status"), 2**20 if sys.platform == "darwin" else 2**10
    own = (
        int(status.read_text().split("VmHWM:")[1].split()[0])
        if status.exists()
        else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    )
    return max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / unit


def serve(module: str, name: str, folder: str) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    work = getattr(importlib.import_module(f"perf.{module}"), name)(Path(folder))
    for _ in sys.stdin:
        start = time.perf_counter()
        result = work()
        seconds, result = result if hasattr(result, "seconds") else (time.perf_counter() - start, result)
        listed = result.tolist() if hasattr(result, "tolist") else result
        print(json.dumps({"seconds": seconds, "result": listed, "peak_mb": _peak_mb()}), file=answers, flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
