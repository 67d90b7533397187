"""The machine that a fit runs on: threads, devices, time and memory."""

import platform
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
import psutil
from numba.core.event import install_timer
from threadpoolctl import threadpool_limits

from bench.fitting.generators import with_torch
from bench.support.cores import cores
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


def _processor() -> str:
    with suppress(OSError, IndexError):
        return Path("/proc/cpuinfo").read_text().split("model name")[1].split(":")[1].splitlines()[0].strip()
    return platform.processor() or platform.machine()


def hardware(device: str = "cpu") -> str:
    """This machine in words, with its GPU if `device` is one and was used."""
    memory = psutil.virtual_memory().total / 2**30
    text = f"{_processor()}, {cores()} cores, {memory:.0f} GB, {platform.system()} {platform.machine()}"
    torch = sys.modules.get("torch")
    if torch and device != "cpu" and torch.cuda.is_initialized():
        return f"{text}, {torch.cuda.get_device_name(device)}"
    return text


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
