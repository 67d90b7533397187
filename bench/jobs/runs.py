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
from bench.config.overrides import Settings
from bench.config.settings import Output, typed
from bench.data.tabular.times import parse_date
from bench.errors import InputError, unknown
from bench.jobs.report import write_page
from bench.jobs.result import Result
from bench.metrics.registry import lookup
from bench.plugins.algorithm import short_label
from bench.report.grid import Grid, as_markdown, figure
from bench.spec import Names, as_list
from bench.tracking.opening import open_store
from bench.tracking.records import Record

_FULL = "full_ranking/"
_SAMPLED = "A value with another in brackets is among sampled candidates; that in brackets is among all items."
_NO_DELETE = "delete=true needs a filter, such as algorithm=bpr, status=failed or before=2025-01-31. id='*' takes all."


class RunsSettings(Output):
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
        found = {name: getattr(self, name) for name in ("kind", "status", "dataset", "algorithm", "command")}
        return {name: own for name, own in (found | {"id": tuple(f"{own}*" for own in self.id or ())}).items() if own}

    def admits(self, record: Record) -> bool:
        tags = record.tags
        values = {name: [tags.get(name, "")] for name in ("kind", "dataset")} | {
            "command": [record.experiment],
            "id": [record.run_id],
        }
        values["algorithm"] = [tags.get("algorithm", ""), tags.get("label", ""), short_label(tags.get("algorithm", ""))]
        values["status"] = [record.status.lower()]
        after, before = (
            None if own is None else parse_date(own, name)
            for name, own in (("after", self.after), ("before", self.before))
        )
        return (after or 0) <= record.started < (math.inf if before is None else before) and all(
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
                row["name"],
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


def _to_delete(chosen: list[Record], everything: list[Record], frees_fits: bool) -> tuple[list[Record], list[str]]:
    """The chosen runs with their children, and the fits that only they used. Whatever depends on a run goes first."""
    ids = {own.run_id for own in chosen if own.status != "RUNNING"}
    going = [own for own in everything if own.run_id in ids or own.tags.get("mlflow.parentRunId") in ids]
    ids = {own.run_id for own in going}
    needed = {own.tags.get("fit_run_id") for own in everything if own.run_id not in ids}
    is_busy = any(own.status == "RUNNING" for own in everything)  # a command at work may be about to reuse a fit
    freed = set() if is_busy or not frees_fits else {own.tags.get("fit_run_id") for own in going}
    fits = [own for own in everything if own.tags.get("kind") == "fit" and own.run_id in ids | freed]
    others = sorted(
        (own for own in going if own.tags.get("kind") != "fit"), key=lambda own: "mlflow.parentRunId" not in own.tags
    )
    kept, running = sum(own.run_id in needed & ids for own in fits), sum(own.status == "RUNNING" for own in chosen)
    notes = [f"{kept} fits stay, since evaluations that are kept need them."] * bool(kept)
    notes += [f"{running} runs stay, since they are still running."] * bool(running)
    return [*others, *(own for own in fits if own.run_id not in needed)], notes


def list_runs(config: Settings, composer: Composer) -> RunList:
    settings = typed(RunsSettings, config)
    for name in (name for name in ("id", "dataset", "algorithm", "command") if "" in (getattr(settings, name) or ())):
        raise InputError(f"{name} is empty. Give it a value, or leave it out.")
    if settings.confirm and not settings.delete:
        raise InputError("confirm=true goes with delete=true.")
    if settings.delete and not (settings.filters or settings.before or settings.after):
        raise InputError(_NO_DELETE)
    with open_store(settings.destination, create=False, only_reads=not settings.confirm) as store:
        everything = store.search(None)
        stored = {label for own in everything for label in own.metrics}
        for label in (own for own in settings.metrics if own not in stored and not lookup(own)):
            raise unknown("metric", label, stored)
        chosen, notes = [own for own in everything if settings.admits(own)], list[str]()
        if settings.delete:  # on a shared store, only this workspace's own runs
            own_runs = [
                own for own in chosen if not store.external_uri or own.tags.get("workspace") == store.workspace.identity
            ]
            chosen, notes = _to_delete(own_runs, everything, "finished" in (settings.status or ["finished"]))
        rows = [
            {"run_id": own.run_id, "started": datetime.fromtimestamp(own.started, UTC).isoformat(timespec="seconds")}
            | {
                "command": own.experiment,
                "kind": own.tags.get("kind", ""),
                "status": own.status.lower(),
                "name": own.name,
            }
            | {name: own.tags.get(name) for name in ("dataset", "algorithm", "seed", "protocol")}
            | {"bytes": store.size(own)}
            | {label: own.metrics.get(label) for label in settings.metrics}
            | {
                _FULL + label: value
                for label, value in own.section("full_ranking").items()
                if label in settings.metrics
            }
            for own in chosen
        ]
        if settings.confirm:
            store.delete(chosen)
            for own in (own for own in chosen if own.tags.get("kind") == "comparison"):
                shutil.rmtree(store.workspace.folder / "comparisons" / own.run_id[:12], ignore_errors=True)
            write_page(store)
            notes.append(
                "They are deleted." + " `mlflow gc` on that store frees their space." * bool(store.external_uri)
            )
        elif settings.delete:
            notes.append("These would be deleted, and nothing has been. Add confirm=true to delete them.")
    return RunList(rows, settings.metrics, notes, settings.confirm)
