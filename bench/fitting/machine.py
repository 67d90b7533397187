"""The machine that a fit runs on: threads, devices, time and memory."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numba
import psutil
from numba.core.event import install_timer
from threadpoolctl import threadpool_limits

from bench.fitting.generators import with_torch
from bench.support.errors import InputError

_SAMPLE_SECONDS = 0.05


@contextmanager
def _torch_threads(torch: Any, threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def limited_threads(threads: int, blas_threads: int) -> Iterator[None]:
    """Applies to torch, and to the other libraries that are imported by now."""
    numba_before = numba.get_num_threads()
    with (
        with_torch(lambda torch: _torch_threads(torch, threads)),
        threadpool_limits({"blas": blas_threads, "openmp": threads}),
    ):
        numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
        try:
            yield
        finally:
            numba.set_num_threads(numba_before)


def require_device(device: str) -> None:
    """Refuse a GPU that this machine lacks."""
    if device == "cpu":
        return
    import torch

    gpu_count = torch.cuda.device_count()
    index = int(device.partition(":")[2] or 0)
    if index >= gpu_count:
        raise InputError(f"device={device} is not there: torch {torch.__version__} sees {gpu_count} CUDA devices.")


class Meter:
    """Collects the seconds of named phases and the process's peak memory, under their names in MLflow.

    The time that numba takes to compile or load a kernel is counted apart.
    """

    def __init__(self, readings: dict[str, float] | None = None) -> None:
        self.readings = {} if readings is None else readings

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """Measure the block. A phase that comes again adds to its seconds."""
        process = psutil.Process()
        done = threading.Event()

        def sample_memory() -> None:
            peak = max(self.readings.get("memory/peak_mb", 0), process.memory_info().rss / 2**20)
            self.readings["memory/peak_mb"] = peak

        def keep_sampling() -> None:
            while not done.wait(_SAMPLE_SECONDS):
                sample_memory()

        threading.Thread(target=keep_sampling, daemon=True).start()
        compile_seconds: list[float] = []
        start = time.perf_counter()
        try:
            with install_timer("numba:compiler_lock", compile_seconds.append):
                yield
        finally:
            self._add_seconds(name, time.perf_counter() - start - sum(compile_seconds))
            self._add_seconds("compile", sum(compile_seconds))
            done.set()
            sample_memory()

    def _add_seconds(self, phase: str, seconds: float) -> None:
        name = f"time/{phase}_seconds"
        self.readings[name] = self.readings.get(name, 0) + seconds
