"""Where the package's own files are, in a checkout and in an installed wheel."""

import os
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# None in a wheel, which holds conf/ inside the package.
CHECKOUT = None if (PACKAGE / "conf").is_dir() else PACKAGE.parent
CONF = (CHECKOUT or PACKAGE) / "conf"


def data_cache() -> Path:
    """The folder that data sets are downloaded to."""
    chosen = os.environ.get("RECSYS_BENCH_CACHE")
    if chosen:
        return Path(chosen).expanduser()
    if CHECKOUT:
        return CHECKOUT / "datasets"
    from platformdirs import user_cache_path

    return user_cache_path("recsys-bench")


def config_names(group: str, folder: Path = CONF) -> list[str]:
    """The choices of a config group. Files that start with an underscore are shared parts."""
    return sorted(path.stem for path in (folder / group).glob("[!_]*.yaml"))
