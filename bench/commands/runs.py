"""List a workspace's runs, or delete some of them."""

import math
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import BeforeValidator

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.data.tabular.times import parse_date
from bench.metrics.registry import lookup
from bench.plugins.model import short_label
from bench.report.grid import Grid, as_markdown, figure
from bench.report.result import Result
from bench.report.writing import write_report
from bench.support.errors import InputError, unknown
from bench.support.spec import Names, as_list
from bench.tracking.opening import open_store
from bench.tracking.records import StoredRun
from bench.tracking.run_tags import PARENT
from bench.tracking.settings import CommandSettings
from bench.tracking.store import Store

_FULL = "full_ranking/"
_MAX_NAME = 200
_SAMPLED = "A value with another in brackets is among sampled candidates; that in brackets is among all items."
_NO_DELETE = "delete=true needs a filter, such as algorithm=bpr, status=failed or before=2025-01-31. id='*' takes all."


class RunsSettings(CommandSettings):
    kind: Annotated[
        tuple[Literal["fit", "evaluation", "comparison", "study", "abtest", "reproduction"], ...] | None,
        BeforeValidator(as_list),
    ]
    status: Annotated[tuple[Literal["finished", "failed", "killed", "running"], ...] | None, BeforeValidator(as_list)]
    dataset: Names | None
    algorithm: Names | None
    command: Names | None
    id: Names | None
    before: str | None
    after: str | None
    metrics: Annotated[tuple[str, ...], BeforeValidator(as_list)]
    delete: bool
    confirm: bool

    @property
    def filters(self) -> dict[str, tuple[str, ...]]:
        """The patterns of each filter that was given."""
        filters = {name: getattr(self, name) for name in ("kind", "status", "dataset", "algorithm", "command")}
        filters["id"] = tuple(f"{start}*" for start in self.id or ())
        return {name: patterns for name, patterns in filters.items() if patterns}

    def admits(self, record: StoredRun) -> bool:
        """Whether the run passes every filter."""
        after = 0 if self.after is None else parse_date(self.after, "after")
        before = math.inf if self.before is None else parse_date(self.before, "before")
        algorithm = record.tags.get("algorithm", "")
        values = {
            "kind": [record.tags.get("kind", "")],
            "status": [record.status.lower()],
            "dataset": [record.tags.get("dataset", "")],
            "algorithm": [algorithm, short_label(algorithm), record.tags.get("label", "")],
            "command": [record.experiment],
            "id": [record.run_id],
        }
        return after <= record.started < before and all(
            any(fnmatchcase(value, pattern.replace("[", "[[]")) for value in values[name] for pattern in patterns)
            for name, patterns in self.filters.items()
        )


@dataclass(frozen=True, repr=False)
class RunList(Result):
    _rows: list[dict[str, Any]]
    _metrics: tuple[str, ...]
    _notes: list[str]
    _deleted: bool = False

    @property
    def _full_columns(self) -> list[str]:
        return [_FULL + label for label in self._metrics if any(_FULL + label in row for row in self._rows)]

    @property
    def frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self._rows, columns=[*_COLUMNS, *self._metrics, *self._full_columns])
        return frame.assign(started=pd.to_datetime(frame["started"], utc=True))

    def _document(self) -> dict[str, Any]:
        return {"runs": self._rows, "bytes": sum(row["bytes"] for row in self._rows), "deleted": self._deleted}

    def __str__(self) -> str:
        rows = [
            [
                row["run_id"][:8],
                row["started"][:16].replace("T", " "),
                row["kind"],
                row["status"],
                row["name"] if len(row["name"]) <= _MAX_NAME else row["name"][:_MAX_NAME] + "...",
                _size(row["bytes"]),
            ]
            + [
                figure(row[label]) + (f" ({figure(row[_FULL + label])})" if _FULL + label in row else "")
                for label in self._metrics
            ]
            for row in self._rows
        ]
        title = f"{len(rows):,} runs, {_size(self._document()['bytes'])}"
        notes = [_SAMPLED] * bool(self._full_columns) + self._notes
        return as_markdown(
            Grid(title, ["id", "started (UTC)", "kind", "status", "name", "size", *self._metrics], rows, notes)
        )


_COLUMNS = (
    "run_id",
    "started",
    "command",
    "kind",
    "status",
    "name",
    "dataset",
    "algorithm",
    "seed",
    "protocol",
    "bytes",
)


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e5 else f"{count / 1e3:.0f} kB"


def _to_delete(
    chosen: list[StoredRun], everything: list[StoredRun], frees_fits: bool
) -> tuple[list[StoredRun], list[str]]:
    """The chosen runs with their children and the fits that only they used, and notes on the runs that stay.

    A run comes before those that it depends on, so that an interrupted delete leaves nothing dangling.
    """
    running = [record for record in chosen if record.status == "RUNNING"]
    chosen_ids = {record.run_id for record in chosen if record.status != "RUNNING"}
    going = [record for record in everything if {record.run_id, record.tags.get(PARENT)} & chosen_ids]
    going_ids = {record.run_id for record in going}
    needed_fits = {record.tags.get("fit_run_id") for record in everything if record.run_id not in going_ids}
    is_busy = any(record.status == "RUNNING" for record in everything)  # a command may be about to reuse a fit
    freed_fits = {record.tags.get("fit_run_id") for record in going} if frees_fits and not is_busy else set()

    others = [record for record in going if record.tags.get("kind") != "fit"]
    others.sort(key=lambda record: PARENT not in record.tags)
    candidates = going_ids | freed_fits
    fits = [record for record in everything if record.tags.get("kind") == "fit" and record.run_id in candidates]

    notes = []
    if kept_fits := needed_fits & going_ids:
        notes.append(f"{len(kept_fits)} fits stay, since evaluations that are kept need them.")
    if running:
        notes.append(f"{len(running)} runs stay, since they are still running.")
    return [*others, *(fit for fit in fits if fit.run_id not in needed_fits)], notes


def _row(store: Store, record: StoredRun, metrics: tuple[str, ...]) -> dict[str, Any]:
    return {
        "run_id": record.run_id,
        "started": datetime.fromtimestamp(record.started, UTC).isoformat(timespec="seconds"),
        "command": record.experiment,
        "kind": record.tags.get("kind", ""),
        "status": record.status.lower(),
        "name": record.name,
        **{name: record.tags.get(name) for name in ("dataset", "algorithm", "seed", "protocol")},
        "bytes": store.size(record),
        **{label: record.metrics.get(label) for label in metrics},
        **{_FULL + label: value for label, value in record.section("full_ranking").items() if label in metrics},
    }


def _delete(store: Store, records: list[StoredRun]) -> str:
    """Delete the runs and what was made from them, and return what to tell the user."""
    store.delete(records)
    for record in records:
        if record.tags.get("kind") == "comparison":
            shutil.rmtree(store.workspace.folder / "comparisons" / record.run_id[:12], ignore_errors=True)
    write_report(store)
    if store.external_uri:
        return "They are deleted. `mlflow gc` on that store frees their space."
    return "They are deleted."


def _check(settings: RunsSettings) -> None:
    for name in ("id", "dataset", "algorithm", "command"):
        if "" in (getattr(settings, name) or ()):
            raise InputError(f"{name} is empty. Give it a value, or leave it out.")
    if settings.confirm and not settings.delete:
        raise InputError("confirm=true goes with delete=true.")
    if settings.delete and not (settings.filters or settings.before or settings.after):
        raise InputError(_NO_DELETE)


def settings_of(config: Config, composer: Composer) -> RunsSettings:
    return composer.settings(RunsSettings, config)


def execute(settings: RunsSettings) -> RunList:
    """The runs that pass the config's filters or, with `delete`, those that deleting them removes."""
    _check(settings)
    with open_store(settings.destination, create=False, only_reads=not settings.confirm) as store:
        everything = store.search(None)
        stored_metrics = {label for record in everything for label in record.metrics}
        for label in settings.metrics:
            if label not in stored_metrics and not lookup(label):
                raise unknown("metric", label, stored_metrics)
        chosen, notes = [record for record in everything if settings.admits(record)], list[str]()
        if settings.delete:
            if store.external_uri:  # others' runs are not ours to delete
                chosen = [record for record in chosen if record.tags.get("workspace") == store.workspace.identity]
            frees_fits = not settings.status or "finished" in settings.status
            chosen, notes = _to_delete(chosen, everything, frees_fits)
        rows = [_row(store, record, settings.metrics) for record in chosen]
        if settings.confirm:
            notes.append(_delete(store, chosen))
        elif settings.delete:
            notes.append("These would be deleted, and nothing has been. Add confirm=true to delete them.")
    return RunList(rows, settings.metrics, notes, settings.confirm)
