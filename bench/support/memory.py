"""How much more memory this process may take, and freeing some."""

import gc
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

_MANY_ROWS = 2_000_000


class _ControlGroupFiles(NamedTuple):
    """Where one version of Linux's control groups states a group's limit, its use, and its idle file cache."""

    mount: str
    limit: str
    usage: str
    idle_cache: str


_VERSION_1 = _ControlGroupFiles(
    "sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"
)
_VERSION_2 = _ControlGroupFiles("sys/fs/cgroup", "memory.max", "memory.current", "inactive_file")


def available_memory(root: Path = Path("/")) -> int:
    """The bytes that this process can still allocate.

    That is the least of what the machine has free, what the process's limits leave (`ulimit -v` and `-d`), and what
    the limit of its container or batch job leaves. `root` is the folder that holds `proc` and `sys`.
    """
    return max(0, min([psutil.virtual_memory().available, *_left_by_process_limits(), *_left_by_control_groups(root)]))


def free_leftovers(rows: int) -> None:
    """Free the arrays of a finished step that had this many rows.

    When numba compiles a kernel, it leaves reference cycles that hold its callers' arrays. Looking for them takes
    time that only large data repays.
    """
    if rows >= _MANY_ROWS:
        gc.collect()


def _left_by_process_limits() -> Iterator[int]:
    if sys.platform == "linux":  # macOS does not enforce these limits, and Windows lacks them
        process = psutil.Process()
        usage = process.memory_info()
        for resource, used in ((psutil.RLIMIT_AS, usage.vms), (psutil.RLIMIT_DATA, usage.data)):
            limit, _ = process.rlimit(resource)
            if limit != psutil.RLIM_INFINITY:
                yield limit - used


def _left_by_control_groups(root: Path) -> Iterator[int]:
    memberships = root / "proc/self/cgroup"
    if not memberships.is_file():
        return
    for line in memberships.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        files = _VERSION_1 if controllers else _VERSION_2
        group = PurePosixPath(path.lstrip("/"))
        # A parent's limit binds too. A container may see only its own group, at the top of the mount.
        for ancestor in (group, *group.parents):
            left = _left_in_group(root / files.mount / ancestor, files)
            if left is not None:
                yield left


def _left_in_group(folder: Path, files: _ControlGroupFiles) -> int | None:
    """None if the group has no limit, or is hidden from this process."""
    try:
        limit = (folder / files.limit).read_text().strip()
        usage = int((folder / files.usage).read_text())
    except OSError:
        return None
    if limit == "max":
        return None
    statistics = folder / "memory.stat"  # some sandboxes lack it
    counts = dict(line.split() for line in statistics.read_text().splitlines()) if statistics.is_file() else {}
    # The use includes cached files, which the kernel drops before it refuses memory.
    return int(limit) - usage + int(counts.get(files.idle_cache, 0))
