"""A table of models' metrics. Its cells say which metrics are needed."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from bench.data.provenance import Provenance
from bench.data.sources.source import DataSource
from bench.evaluation.evaluator import Evaluator
from bench.evaluation.planned_metrics import plan_metrics
from bench.evaluation.settings import evaluator_for
from bench.metrics.registry import lookup
from bench.metrics.settings import Suite
from bench.papers.paper import Paper, PaperTable, Printed, TableRun
from bench.papers.table_plans import TablePlan
from bench.plugins.code import Code
from bench.plugins.finding import find_code, python_files
from bench.plugins.model import Model
from bench.plugins.resolving import code_of
from bench.protocols.protocol import splits_digest
from bench.studies.filing import Filing
from bench.studies.model_plan import ModelPlan
from bench.studies.settings import StudySettings
from bench.studies.study_models import StudyModels
from bench.studies.suitability import on_the_same_rows
from bench.studies.tuning import objective_for
from bench.support.errors import InputError, MissingCode


class ModelTablePlan(TablePlan):
    """A `run` here is a `TableRun`: a data set's title and a model's label. `check` must come before `load`."""

    def __init__(self, paper: Paper, table: PaperTable, runs: list[TableRun], settings: StudySettings) -> None:
        labels = [stated.label for stated in settings.algorithms]
        super().__init__(paper, table, runs, map(settings.source_of, settings.datasets), labels)
        beside_the_paper = [stated.but(target=self._beside_the_paper(stated.target)) for stated in settings.algorithms]
        self._settings = settings.but(algorithms=tuple(beside_the_paper))
        self._models_on = {title: StudyModels(self._settings.on(source)) for title, source in self.sources.items()}
        self._without_code = self._runs_without_code()
        self.missing |= {run: reason for run, reason in self._without_code.items() if run in runs}
        in_cells = (label for cell in table.cells for label in (cell.metric, table.computed(cell)))
        for label in (*table.for_the_report, *in_cells):
            if ":" in label:
                raise InputError(
                    f"{label}: list a metric of your own under the table's metrics, and use only its name elsewhere."
                )
        references = [re.sub(r"@\d+$", "", name) for name in settings.metrics.names if ":" in str(name)]
        self._custom_metrics = {
            reference.rpartition(":")[2]: self._beside_the_paper(reference) for reference in references
        }
        self._models: dict[TableRun, Model] = {}
        self._evaluators: dict[TableRun, list[Evaluator]] = {}

    def _beside_the_paper(self, reference: Any) -> Any:
        """A plug-in beside the paper's file wins over one in the current folder."""
        file, _, name = str(reference).rpartition(":")
        path = Path(self.paper.file).parent / file
        return f"{path}:{name}" if file.endswith(".py") and path.is_file() else reference

    def _codes_of(self, run: TableRun) -> list[Code]:
        """Its model's and, for an ablation, the full model's."""
        dataset, subject = run
        stated = self._models_on[dataset].stated
        labels = filter(None, (subject, stated[subject].settings_from))
        return [code_of(stated[label], self._settings.config_folders) for label in labels]

    def _runs_without_code(self) -> dict[TableRun, str]:
        """The printed rows whose model is not listed, or whose plug-in is not there, each with the reason."""
        reasons = {}
        for dataset, subject in self.table.runs:
            if subject not in self._models_on[dataset].stated:
                reasons[dataset, subject] = (
                    f"it is printed, and has no entry under algorithms. Add one with label: {subject} to run it"
                )
                continue
            try:
                self._codes_of((dataset, subject))
            except MissingCode as error:
                reasons[dataset, subject] = f"{error}. Put it beside {Path(self.paper.file).name}"
        return reasons

    def code_files(self) -> list[Path]:
        folders, references = self._settings.config_folders, list(self._custom_metrics.values())
        if ":" in str(self._settings.objective):
            references.append(self._beside_the_paper(self._settings.objective))
        codes = [code for run in self.table.runs if run not in self._without_code for code in self._codes_of(run)]
        codes += [find_code(reference, folders) for reference in references]
        papers_folder, files = Path(self.paper.file).parent, list[Path]()
        for code in codes:
            if code.root is None:
                continue
            files.append(code.file or code.root.joinpath(*code.module.split(".")).with_suffix(".py"))
            bundled_folders = [folder for folder in (code.working_folder, code.root) if papers_folder in folder.parents]
            files += (file for folder in bundled_folders for file in python_files(folder))
        return files

    def _metric_reference(self, cell: Printed, label: str) -> str:
        """The name or reference under which this label can be asked for."""
        settings, (name, at, cutoff) = self._settings, label.partition("@")
        reference = self._custom_metrics[name] + at + cutoff if name in self._custom_metrics else label
        try:
            planned = plan_metrics(Suite(names=(reference,)), settings.k, settings.convention, settings.config_folders)[
                0
            ]
        except InputError as error:
            raise InputError(f"{cell.place}: {error}") from None
        if planned.label != label:
            raise InputError(f"{cell.place}: {label} needs its cut-off, as in {planned.label}.")
        return str(reference)

    def _evaluators_of(self, run: TableRun, model: Model) -> list[Evaluator]:
        """One for the table's convention and, if that is another, one for the standard."""
        (dataset, subject), table, cells = run, self.table, self.table.judged(run)
        names = tuple(
            self._metric_reference(cell, label) for cell in cells for label in (cell.metric, table.computed(cell))
        )
        if not names:
            raise InputError(f"Table {table.name} has only times for {subject} on {dataset}, and nothing to judge.")
        for cell in cells:
            metric = lookup(cell.metric)
            if metric and "predictions" in metric.needs and not model.abilities.predicts:
                raise InputError(f"{cell.place}: {cell.metric} needs predicted ratings, which {subject} does not give.")
        suite = self._settings.metrics.but(names=names, optional=())
        by_convention = [self._settings.but(convention="standard", metrics=suite.but(optional=table.for_the_report))]
        if self._settings.convention != "standard":
            by_convention.insert(0, self._settings.but(metrics=suite))
        format = self.sources[dataset].as_ratings().side_format
        return [evaluator_for(settings, settings.config_folders, format) for settings in by_convention]

    def check(self, runs: Iterable[TableRun]) -> None:
        for run in runs:
            if run not in self._without_code:
                dataset, subject = run
                self._models[run] = self._models_on[dataset].model(subject)
                self._evaluators[run] = self._evaluators_of(run, self._models[run])

    def _rivals(self, run: TableRun) -> list[Model]:
        """The models that must be judged on the same rows as this one. A built-in paper judges each on its own."""
        if self.paper.built_in:
            return [self._models[run]]
        return [model for (dataset, _), model in self._models.items() if dataset == run[0]]

    def _plan(self, source: DataSource, runs: Sequence[TableRun], load: Callable[[], Any]) -> None:
        settings = self._settings.on(source)
        splits = settings.prepare(source, settings.splits, load)
        for run in runs:
            model = self._models[run]
            evaluators = [
                on_the_same_rows(evaluator, self._rivals(run), settings.warm_rows_only)
                for evaluator in self._evaluators[run]
            ]
            objective = partial(objective_for, settings, evaluators[0])
            tunings = self._models_on[source.title].tunings(model.label, splits, objective)
            self.runs_by_plan[ModelPlan(settings, model, splits, evaluators, settings.seeds, tunings)] = [run]

    def filing(self, plan: ModelPlan) -> Filing:
        return self._filing(plan.dataset, plan.model.label, _provenance(plan), splits_digest(plan.splits))


def _provenance(plan: ModelPlan) -> Provenance:
    """The data's provenance, marked as differing if an earlier release wrote the paper and judged on other rows."""
    data, model, evaluator = plan.splits[0], plan.model, plan.evaluators[0]
    cold, release = data.split.cold_counts(), data.splitter.stored_by
    if release and model.abilities.lists_only and cold["cold_users"]:
        return data.provenance.differing(f"release {release} dropped the lists of users without a training row")
    judges_ratings = any("predictions" in metric.needs for metric in evaluator.metrics)
    # Release 0.2 had `svd` and Cornac's classes skip the rows of cold users and items, and let all others choose.
    was_warm_rows_only = model.name == "svd" or "cornac" in model.libraries
    has_other_rows = model.abilities.predicts_unknown and was_warm_rows_only != evaluator.warm_rows_only
    if release and judges_ratings and has_other_rows and any(cold.values()):
        return data.provenance.differing(f"release {release} judged models' predictions on different rows")
    return data.provenance
