"""Names for runs and sections that tell them apart."""

from collections.abc import Sequence
from datetime import UTC, datetime

from bench.support.documents import name_suffixes
from bench.tracking.records import StoredRun

_NO_DISTINCTION = (
    "data_digest",
    "convention_source",
    "metrics.names",
    "metrics.optional",
    "force",
    "dry_run",
    "executor.name",
)


def time_of(run: StoredRun) -> str:
    return datetime.fromtimestamp(run.started, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def distinct_names(names: Sequence[str], runs: Sequence[StoredRun], prefixes: tuple[str, ...] = ("",)) -> list[str]:
    """Names that come twice get the settings and the code in which their runs differ or, failing those, their time.

    Only settings that start with one of the `prefixes` count.
    """
    settings = [
        {key: value for key, value in run.params.items() if key not in _NO_DISTINCTION and key.startswith(prefixes)}
        for run in runs
    ]
    for of_the_run, run in zip(settings, runs, strict=True):
        if "code" in run.tags and "code".startswith(prefixes):
            of_the_run["code"] = run.tags["code"]
    names = [name + detail for name, detail in zip(names, name_suffixes(names, settings), strict=True)]
    times = [{"at": time_of(run)} for run in runs]
    return [name + detail.replace("at=", "") for name, detail in zip(names, name_suffixes(names, times), strict=True)]


def evaluated_on(evaluation: StoredRun) -> str:
    """Its data set, and whether the candidates were sampled."""
    is_sampled = evaluation.params.get("candidates.name", "all") != "all"
    return evaluation.tags["dataset"] + (", among sampled negatives" if is_sampled else "")
