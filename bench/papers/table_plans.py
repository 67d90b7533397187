"""What the tables of every kind share on their way to the plans of a study."""

from collections.abc import Callable, Collection, Iterable, Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from bench.data.provenance import Provenance
from bench.data.sources.downloads import can_download, find
from bench.data.sources.source import DataSource, RatingsSource
from bench.papers.cells import NOT_ASKED_FOR
from bench.papers.paper import Paper, PaperTable, Printed, TableRun
from bench.studies.filing import Filing
from bench.studies.study import Plan, is_on_disk
from bench.support.errors import InputError, MissingData, MissingFile, unknown


class Loaders:
    """Reads each data set once, however many tables use it."""

    def __init__(self) -> None:
        self._by_source: dict[str, Callable[[], Any]] = {}

    def of(self, source: DataSource) -> Callable[[], Any]:
        load = source.load if isinstance(source, RatingsSource) else source.load_graph
        return self._by_source.setdefault(repr(source), cache(load))


class TablePlan:
    """One table of a paper. A subclass knows one kind of table.

    Attributes:
        runs: the data sets and subjects that were asked for.
        sources: all its data sets, by title.
        runs_by_plan: the runs whose cells each plan gives, once the data is loaded.
        missing: why a run has no values.
        long_runs: a sentence on each run that is made only on request.
        skips_code: a dry run that imports none of the table's plug-ins.
    """

    def __init__(
        self,
        paper: Paper,
        table: PaperTable,
        runs: list[TableRun],
        sources: Iterable[DataSource],
        subjects: Collection[str],
    ) -> None:
        self.paper, self.table, self.runs = paper, table, runs
        self.sources = {source.title: source for source in sources}
        self.runs_by_plan: dict[Plan, list[TableRun]] = {}
        self.missing: dict[TableRun, str] = {}
        self.skips_code = False
        self.long_runs: list[str] = []
        self._check_names(subjects)

    @property
    def asked_sources(self) -> list[DataSource]:
        return [self.sources[title] for title in dict.fromkeys(title for title, _ in self.runs)]

    @property
    def seconds(self) -> float:
        """A rough guess at the time of its fits."""
        return sum(plan.seconds for plan in self.runs_by_plan)

    def _check_names(self, subjects: Collection[str]) -> None:
        """Refuse a cell or key whose data set or subject is misspelt."""
        table = self.table
        for cell in table.cells:
            if cell.dataset not in self.sources:
                raise InputError(
                    f"{cell.place}: {unknown(f'data set of table {table.name}:', cell.dataset, self.sources)}"
                )
            if cell.subject not in subjects and (known := self._perhaps_meant(cell, subjects)):
                raise InputError(f"{cell.place}: {unknown(f'subject of table {table.name}:', cell.subject, known)}")
        self._check_key("not_comparable", table.not_comparable, self.sources)
        self._check_key("digests", table.digests, self.sources)
        self._check_key("on_dataset", table.on_dataset, self.sources)
        for by_subject in table.on_dataset.values():
            self._check_key("on_dataset", by_subject, subjects)
        self._check_key("computed_as", table.computed_as, subjects)
        self._check_key("on_request", table.on_request, subjects)
        self._check_key("uses_timestamps", table.uses_timestamps or (), subjects)

    def _perhaps_meant(self, cell: Printed, subjects: Collection[str]) -> Collection[str]:
        """The subjects for which this cell's may be a misspelling. Without any, it is a model whose code is lacking."""
        if self.table.similarity:
            return subjects
        beside_it = {
            one.subject for one in self.table.cells if (one.dataset, one.metric) == (cell.dataset, cell.metric)
        }
        without_the_cell = {subject.lower(): subject for subject in subjects if subject not in beside_it}
        return [without_the_cell[near] for near in get_close_matches(cell.subject.lower(), without_the_cell)]

    def _check_key(self, key: str, names: Iterable[str], known: Collection[str]) -> None:
        for name in names:
            if name not in known:
                raise unknown(f"name in {key} of table {self.table.name}:", name, known)

    def code_files(self) -> list[Path]:
        """The plug-ins that the table names, and the Python files that came with them. Nothing is imported."""
        return []

    def check(self, runs: Iterable[TableRun]) -> None:
        """Import the code of these runs, and check its settings."""

    def hold_back(self, named: Collection[str]) -> None:
        """Leave out the subjects that run only on request, unless they are `named`. Either way, say their time."""
        for run in self.runs:
            dataset, subject = run
            if subject not in self.table.on_request:
                continue
            time = f"{subject} on {dataset} takes {self.table.on_request[subject]}"
            if subject not in named:
                self.missing[run] = f"{NOT_ASKED_FOR}: {time}. Add 'algorithms=[{subject}]' to run it"
            self.long_runs.append(self.missing.get(run, time) + ".")

    def load(self, loaders: Loaders, only_on_disk: bool) -> None:
        """Read the data, and make the plans. A data set that cannot be had is noted in `missing`."""
        for source in self.asked_sources:
            if self.skips_code or (only_on_disk and not is_on_disk(source)):
                continue
            runs = [run for run in self.runs if run[0] == source.title and run not in self.missing]
            if not runs:
                continue
            try:
                self._plan(source, runs, loaders.of(source))
            except MissingData as error:
                reason = str(error)
                if isinstance(error, MissingFile):
                    reason += f". Put it beside {Path(self.paper.file).name}."
                self.missing |= dict.fromkeys(runs, f"{reason} {self.table.if_missing}".strip())

    def _plan(self, source: DataSource, runs: Sequence[TableRun], load: Callable[[], Any]) -> None:
        raise NotImplementedError

    def filing(self, plan: Any) -> Filing:
        """Where the evaluations of one of its plans go."""
        raise NotImplementedError

    def _filing(self, dataset: str, subject: str | None, provenance: Provenance, digest: str | None = None) -> Filing:
        """`digest` is that of the splits, to hold against the one that the paper's file records."""
        table, reasons = self.table, []
        ignores_timestamps = table.uses_timestamps is not None and subject not in table.uses_timestamps
        if provenance.difference and not (provenance.only_timestamps_differ and ignores_timestamps):
            reasons.append(provenance.difference)
        if digest is not None and table.digests.get(dataset, digest) != digest:
            reasons.append(f"this {dataset} is not the data, or not the split, that the paper's file records")
        if table.not_comparable.get(dataset):
            reasons.append(table.not_comparable[dataset])
        tags = {
            "paper": self.paper.name,
            "table": table.name,
            "plan": self.paper.plan_of(table) or None,
            "subject": subject,
            "not_comparable": "; ".join(reasons) or None,
        }
        name = f"Table {table.name}: {subject} on {dataset}" if subject else None
        return Filing("reproduce", tags, name=name, numbers_draws=True)

    def unplanned(self) -> list[str]:
        """For a dry run: in words, the runs whose data or code was not read."""
        runs = []
        for title, subject in self.runs:
            absent = [file for file in self.sources[title].published() if not find(file)]
            if (absent or self.skips_code) and all(map(can_download, absent)) and (title, subject) not in self.missing:
                runs.append(f"{subject} on {title}" + (", unless it is stored" if self.skips_code else ""))
        return runs
