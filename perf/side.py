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
    """The mean time of a step, and each step's value."""
    start = time.perf_counter()
    results = [float(step()) for _ in range(steps)]
    return Timed((time.perf_counter() - start) / steps, results)


def _peak_mb() -> float:
    """A forked process inherits its parent's getrusage peak, so on Linux the process's own is read."""
    status = Path("/proc/self/status")
    if status.exists():
        of_this_process = int(status.read_text().split("VmHWM:")[1].split()[0])
    else:
        of_this_process = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    units_per_mb = 2**20 if sys.platform == "darwin" else 2**10
    return max(of_this_process, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / units_per_mb


def serve(module: str, name: str, folder: str) -> None:
    """Prepare the contest `name` of `module`, and answer each line with one of JSON."""
    answers = sys.stdout
    sys.stdout = sys.stderr
    work = getattr(importlib.import_module(f"perf.{module}"), name)(Path(folder))
    for _ in sys.stdin:
        start = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
        if hasattr(result, "seconds"):  # isinstance fails, since this module runs as __main__ and is imported again
            seconds, result = result
        if hasattr(result, "tolist"):
            result = result.tolist()
        print(json.dumps({"seconds": seconds, "result": result, "peak_mb": _peak_mb()}), file=answers, flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
