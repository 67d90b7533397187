"""What a run records about where it ran."""

import platform
import subprocess
from contextlib import suppress
from functools import cache

from bench.support.hardware import hardware
from bench.support.locations import CHECKOUT
from bench.support.source_digests import library_version
from bench.support.version import VERSION


def _git(*arguments: str) -> str:
    with suppress(OSError):
        return subprocess.run(["git", *arguments], cwd=CHECKOUT, capture_output=True, text=True).stdout.strip()
    return ""


@cache
def environment_tags() -> dict[str, str]:
    """The hardware, the versions and, in a checkout, the commit."""
    tags = {
        "hardware": hardware(),
        "version.recsys-bench": VERSION,
        "version.python": platform.python_version(),
        **{f"version.{name}": library_version(name) for name in ("mlflow", "numpy", "pandas")},
        "mlflow.source.name": "recsys-bench",
    }
    commit = _git("rev-parse", "HEAD") if CHECKOUT and (CHECKOUT / ".git").exists() else ""
    if commit:
        tags["mlflow.source.git.commit"] = commit
        tags["mlflow.source.git.dirty"] = str(bool(_git("status", "--porcelain", "--", "bench", "conf"))).lower()
    return tags
