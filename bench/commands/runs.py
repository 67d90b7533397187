"""List a workspace's runs, or delete some of them."""

import math
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import pandas as pd
from pydantic import AfterValidator, BeforeValidator

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.data.tabular.times import parse_date
from bench.metrics.registry import lookup, usual_label
from bench.report.grid import Grid, as_markdown, figure
from bench.report.kinds import KINDS
from bench.report.result import Result
from bench.report.writing import write_report
from bench.support.errors import InputError, unknown
from bench.support.labels import short_label
from bench.support.spec import Names, as_list
from bench.tracking.opening import open_store
from bench.tracking.records import StoredRun
from bench.tracking.run_tags import PARENT
from bench.tracking.settings import CommandSettings
from bench.tracking.store import Store

if TYPE_CHECKING:
    KindName = str
else:
    KindName = Literal[tuple(KINDS)]

_FULL_RANKING = "full_ranking/"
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
_MAX_NAME = 200
_SAMPLED = "A value with another in brackets is among sampled candidates; that in brackets is among all items."
_NO_DELETE = "delete=true needs a filter, such as algorithm=bpr, status=failed or before=2025-01-31. id='*' takes all."


class RunsSettings(CommandSettings):
    """conf/runs.yaml explains each key."""

    kind: Annotated[tuple[KindName, ...] | None, BeforeValidator(as_list)]
    status: Annotated[tuple[Literal["finished", "failed", "killed", "running"], ...] | None, BeforeValidator(as_list)]
    dataset: Names | None
    algorithm: Names | None
    command: Names | None
    id: Names | None
    before: str | None
    after: str | None
    metrics: Annotated[tuple[Annotated[str, AfterValidator(usual_label)], ...], BeforeValidator(as_list)]
    delete: bool
    confirm: bool

    @property
    def filters(self) -> dict[str, tuple[str, ...]]:
        """The patterns of each filter that was given."""
        filters = {name: getattr(self, name) for name in ("kind", "status", "dataset", "algorithm", "command")}
        filters["id"] = tuple(f"{start}*" for start in self.id or ())
        return {name: patterns for name, patterns in filters.items() if patterns}

    def admits(self, run: StoredRun) -> bool:
        """Whether the run passes every filter."""
        after = 0 if self.after is None else parse_date(self.after, "after")
        before = math.inf if self.before is None else parse_date(self.before, "before")
        if not after <= run.started < before:
            return False
        algorithm = run.tags.get("algorithm", "")
        spellings = {
            "kind": [run.kind],
            "status": [run.status.lower()],
            "dataset": [run.tags.get("dataset", "")],
            "algorithm": [algorithm, short_label(algorithm), run.tags.get("label", "")],
            "command": [run.experiment],
            "id": [run.run_id],
        }
        return all(_any_match(spellings[name], patterns) for name, patterns in self.filters.items())


def _any_match(texts: list[str], patterns: tuple[str, ...]) -> bool:
    """In a pattern, * and ? are wildcards, and a bracket is just a bracket."""
    return any(fnmatchcase(text, pattern.replace("[", "[[]")) for text in texts for pattern in patterns)


class _ListedRun(NamedTuple):
    """A run, and the bytes of its files."""

    run: StoredRun
    size: int

    @property
    def started(self) -> datetime:
        return datetime.fromtimestamp(self.run.started, UTC)

    def as_document(self, labels: tuple[str, ...]) -> dict[str, Any]:
        """Its values of _COLUMNS, and of the metrics with these labels."""
        run = self.run
        among_all_items = run.section("full_ranking")
        return {
            "run_id": run.run_id,
            "started": self.started.isoformat(timespec="seconds"),
            "command": run.experiment,
            "kind": run.kind,
            "status": run.status.lower(),
            "name": run.name,
            **{tag: run.tags.get(tag) for tag in ("dataset", "algorithm", "seed", "protocol")},
            "bytes": self.size,
            **{label: run.metrics.get(label) for label in labels},
            **{_FULL_RANKING + label: value for label, value in among_all_items.items() if label in labels},
        }

    def as_texts(self, labels: tuple[str, ...]) -> list[str]:
        """Its row of the printed table."""
        run = self.run
        name = run.name if len(run.name) <= _MAX_NAME else run.name[:_MAX_NAME] + "..."
        started = f"{self.started:%Y-%m-%d %H:%M}"
        texts = [run.run_id[:8], started, run.kind, run.status.lower(), name, _size_text(self.size)]
        for label in labels:
            text = figure(run.metrics.get(label))
            among_all_items = run.values.get(_FULL_RANKING + label)
            texts.append(text if among_all_items is None else f"{text} ({figure(among_all_items)})")
        return texts


def _size_text(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e5 else f"{size / 1e3:.0f} kB"


@dataclass(frozen=True, repr=False)
class RunList(Result):
    """The runs that were listed or deleted. `frame` has a row for each."""

    _runs: list[_ListedRun]
    _metrics: tuple[str, ...]
    _notes: list[str]
    _deleted: bool = False

    @property
    def _rows(self) -> list[dict[str, Any]]:
        return [listed.as_document(self._metrics) for listed in self._runs]

    @property
    def _size(self) -> int:
        return sum(listed.size for listed in self._runs)

    @property
    def _full_ranking_columns(self) -> list[str]:
        columns = [_FULL_RANKING + label for label in self._metrics]
        return [column for column in columns if any(column in listed.run.values for listed in self._runs)]

    @property
    def frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self._rows, columns=[*_COLUMNS, *self._metrics, *self._full_ranking_columns])
        return frame.assign(started=pd.to_datetime(frame["started"], utc=True))

    def _document(self) -> dict[str, Any]:
        return {"runs": self._rows, "bytes": self._size, "deleted": self._deleted}

    def __str__(self) -> str:
        title = f"{len(self._runs):,} runs, {_size_text(self._size)}"
        header = ["id", "started (UTC)", "kind", "status", "name", "size", *self._metrics]
        rows = [listed.as_texts(self._metrics) for listed in self._runs]
        notes = [_SAMPLED, *self._notes] if self._full_ranking_columns else self._notes
        return as_markdown(Grid(title, header, rows, notes))


def _to_delete(
    chosen: list[StoredRun], everything: list[StoredRun], frees_fits: bool
) -> tuple[list[StoredRun], list[str]]:
    """The chosen runs with their children and the fits that only they used, and notes on the runs that stay.

    A run comes before those that it depends on, so that an interrupted delete leaves nothing dangling.
    """
    running = [run for run in chosen if run.status == "RUNNING"]
    chosen_ids = {run.run_id for run in chosen if run.status != "RUNNING"}
    going = [run for run in everything if run.run_id in chosen_ids or run.tags.get(PARENT) in chosen_ids]
    going_ids = {run.run_id for run in going}
    needed_fit_ids = {run.tags.get("fit_run_id") for run in everything if run.run_id not in going_ids}
    is_busy = any(run.status == "RUNNING" for run in everything)  # a command may be about to reuse a fit
    freed_fit_ids = {run.tags.get("fit_run_id") for run in going} if frees_fits and not is_busy else set()

    children = [run for run in going if run.kind != "fit" and PARENT in run.tags]
    others = [run for run in going if run.kind != "fit" and PARENT not in run.tags]
    unneeded_ids = (going_ids | freed_fit_ids) - needed_fit_ids
    fits = [run for run in everything if run.kind == "fit" and run.run_id in unneeded_ids]

    notes = []
    if kept_fit_ids := needed_fit_ids & going_ids:
        notes.append(f"{len(kept_fit_ids)} fits stay, since evaluations that are kept need them.")
    if running:
        notes.append(f"{len(running)} runs stay, since they are still running.")
    return [*children, *others, *fits], notes


def _delete(store: Store, runs: list[StoredRun]) -> str:
    """Delete the runs and what was made from them, and return what to tell the user."""
    store.delete(runs)
    for run in runs:
        kind = KINDS.get(run.kind)  # a later release may have stored other kinds
        if kind and kind.folder:
            shutil.rmtree(kind.folder(store, run.run_id), ignore_errors=True)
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
        stored_metrics = {label for run in everything for label in run.metrics}
        for label in settings.metrics:
            if label not in stored_metrics and not lookup(label):
                raise unknown("metric", label, stored_metrics)
        chosen = [run for run in everything if settings.admits(run)]
        notes: list[str] = []
        if settings.delete:
            if store.external_uri:  # others' runs are not ours to delete
                chosen = [run for run in chosen if run.tags.get("workspace") == store.workspace.identity]
            frees_fits = not settings.status or "finished" in settings.status
            chosen, notes = _to_delete(chosen, everything, frees_fits)
        listed = [_ListedRun(run, store.size(run)) for run in chosen]
        if settings.confirm:
            notes.append(_delete(store, chosen))
        elif settings.delete:
            notes.append("These would be deleted, and nothing has been. Add confirm=true to delete them.")
    return RunList(listed, settings.metrics, notes, settings.confirm)
