"""What the user allows to be downloaded."""

import os

from bench.support.errors import unknown


def download_policy() -> str:
    """Where files may come from: `all`, `index` for the package index alone, or `none`."""
    policy = os.environ.get("RECSYS_BENCH_DOWNLOAD", "").lower() or "all"
    if policy not in ("all", "index", "none"):
        raise unknown("value of RECSYS_BENCH_DOWNLOAD", policy, ("all", "index", "none"))
    return policy
