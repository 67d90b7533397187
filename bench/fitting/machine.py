"""The machine that a fit runs on: threads, random generators, devices, time and memory."""

import os
import random
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numba
import numpy as np
import psutil
from numba.core.event import install_timer
from threadpoolctl import threadpool_limits

from bench.errors import InputError

_SAMPLE_SECONDS = 0.05


@contextmanager
def limited_threads(threads: int, blas_threads: int) -> Iterator[None]:
    """Applies to the libraries that are imported by now."""
    torch = sys.modules.get("torch")
    numba_before, torch_before = numba.get_num_threads(), torch and torch.get_num_threads()
    with threadpool_limits({"blas": blas_threads, "openmp": threads}):
        numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
        if torch:
            torch.set_num_threads(threads)
        try:
            yield
        finally:
            numba.set_num_threads(numba_before)
            if torch:
                torch.set_num_threads(torch_before)


@contextmanager
def seeded(seed: int, uses_torch: bool) -> Iterator[None]:
    """Seed the global generators, and keep torch from summing in an order that varies."""
    random.seed(seed)
    np.random.seed(seed)
    if not uses_torch:
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats itself only with this
    import torch

    torch.manual_seed(seed)
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("warn")
    torch.utils.deterministic.fill_uninitialized_memory = False
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(before)


def require_device(device: str) -> None:
    if device == "cpu":
        return
    import torch

    found = torch.cuda.device_count()
    if int(device.partition(":")[2] or 0) >= found:
        raise InputError(f"device={device} is not there: torch {torch.__version__} sees {found} CUDA devices.")


class Meter:
    """Collects the seconds of named phases and the process's peak memory, under their names in MLflow.

    The time that numba takes to compile or load a kernel is counted apart.
    """

    def __init__(self, readings: dict[str, float] | None = None) -> None:
        self.readings = {} if readings is None else readings

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        process, done = psutil.Process(), threading.Event()

        def sample() -> None:
            peak = max(self.readings.get("memory/peak_mb", 0), process.memory_info().rss / 2**20)
            self.readings["memory/peak_mb"] = peak

        def watch() -> None:
            while not done.wait(_SAMPLE_SECONDS):
                sample()

        threading.Thread(target=watch, daemon=True).start()
        start, compiling = time.perf_counter(), list[float]()
        try:
            with install_timer("numba:compiler_lock", compiling.append):
                yield
        finally:
            for phase, seconds in ((name, time.perf_counter() - start - sum(compiling)), ("compile", sum(compiling))):
                self.readings[f"time/{phase}_seconds"] = self.readings.get(f"time/{phase}_seconds", 0) + seconds
            done.set()
            sample()
