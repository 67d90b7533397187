"""This machine in words. It imports little, since the store's process needs it too."""

import platform
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from bench.support.cores import cores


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
