"""What a run records about where it ran."""

import platform
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from bench.support.cores import cores
from bench.support.locations import CHECKOUT
from bench.support.source_digests import library_version
from bench.support.version import VERSION


def _processor() -> str:
    with suppress(OSError, IndexError):
        return Path("/proc/cpuinfo").read_text().split("model name")[1].split(":")[1].splitlines()[0].strip()
    return platform.processor() or platform.machine()


def _git(*arguments: str) -> str:
    with suppress(OSError):
        return subprocess.run(["git", *arguments], cwd=CHECKOUT, capture_output=True, text=True).stdout.strip()
    return ""


def hardware(device: str = "cpu") -> str:
    memory = psutil.virtual_memory().total / 2**30
    text = f"{_processor()}, {cores()} cores, {memory:.0f} GB, {platform.system()} {platform.machine()}"
    torch = sys.modules.get("torch")
    uses_gpu = device != "cpu" and torch and torch.cuda.is_initialized()
    return f"{text}, {torch.cuda.get_device_name(device)}" if torch and uses_gpu else text


@cache
def environment_tags() -> dict[str, str]:
    tags = {
        "hardware": hardware(),
        "version.recsys-bench": VERSION,
        "version.python": platform.python_version(),
        **{f"version.{name}": library_version(name) for name in ("mlflow", "numpy", "pandas")},
        "mlflow.source.name": "recsys-bench",
    }
    if CHECKOUT and (CHECKOUT / ".git").exists() and (commit := _git("rev-parse", "HEAD")):
        tags["mlflow.source.git.commit"] = commit
        tags["mlflow.source.git.dirty"] = str(bool(_git("status", "--porcelain", "--", "bench", "conf"))).lower()
    return tags
