"""Score another tool's lists or predictions, from files or DataFrames."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Annotated, Any

import pandas as pd
from pydantic import BeforeValidator, Field

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.data.specs import FileFormat, source_name
from bench.evaluation.given_files import GivenFileSettings
from bench.evaluation.of_files import FileEvaluation, plan_file_evaluations
from bench.evaluation.settings import EvaluationSettings, evaluators_for
from bench.execution.recording import record_evaluation
from bench.execution.results import Evaluation
from bench.metrics.registry import CONVENTION_SOURCES
from bench.metrics.settings import CONVENTIONS, ConventionName
from bench.report.command_results import ComparisonResult, EvaluationResult
from bench.report.comparison_files import save_comparison
from bench.report.grid import Grid, as_markdown, figure
from bench.studies.comparing import compare_samples
from bench.studies.comparison import ComparedModel
from bench.studies.gate import check_gate
from bench.studies.samples import DatasetSamples, ModelSample
from bench.studies.settings import SignificanceSettings, check_labels
from bench.support.errors import InputError
from bench.support.spec import as_list
from bench.tracking.opening import open_store
from bench.tracking.records import RunDescription
from bench.tracking.settings import CommandSettings
from bench.tracking.store import Store


def _conventions(names: Any) -> Any:
    return CONVENTIONS if names == "all" else as_list(names)


class EvaluateSettings(GivenFileSettings, CommandSettings, EvaluationSettings, SignificanceSettings, FileFormat):
    """The keys of `evaluate`. Unlike other commands, it takes several conventions at once."""

    convention: Annotated[tuple[ConventionName, ...], BeforeValidator(_conventions), Field(min_length=1)]  # type: ignore[assignment]

    @property
    def truth_name(self) -> str:
        return PurePath(source_name(self.truth)).name


@dataclass(frozen=True, repr=False)
class EvaluateResult(EvaluationResult):
    """The first file under the first convention. With several files, `comparison` sets them against each other.

    `remarks` say what a reader must know to take the figures rightly, such as that any scores would give them.
    """

    _by_convention: dict[str, EvaluationResult]
    comparison: ComparisonResult | None
    remarks: tuple[str, ...] = ()

    @property
    def conventions(self) -> pd.DataFrame:
        """Metrics x conventions, with NaN where a convention has no such metric."""
        return pd.DataFrame({name: pd.Series(result.metrics) for name, result in self._by_convention.items()})

    def _document(self) -> dict[str, Any]:
        document = super()._document()
        document["conventions"] = {
            name: result._document() | {"source": CONVENTION_SOURCES[name]}
            for name, result in self._by_convention.items()
        }
        document["remarks"] = self.remarks
        if self.comparison:
            document |= self.comparison._document()
        return document

    def _failure(self) -> str | None:
        return self.comparison.unmet_gate if self.comparison else None

    def __str__(self) -> str:
        return self._tables() + "".join(f"\n{remark}\n" for remark in self.remarks)

    def _tables(self) -> str:
        results = self._by_convention
        if len(results) == 1:
            return str(self.comparison) if self.comparison else super().__str__()
        labels = dict.fromkeys(label for result in results.values() for label in result.metrics)
        rows = [[label, *(figure(result.metrics.get(label), 6) for result in results.values())] for label in labels]
        notes = [f"{name}: {CONVENTION_SOURCES[name]}." for name in results]
        return as_markdown(Grid("The same lists under each convention", ["metric", *results], rows, notes))


def settings_of(config: Config, composer: Composer) -> EvaluateSettings:
    return composer.settings(EvaluateSettings, config)


def plan_evaluations(settings: EvaluateSettings) -> list[FileEvaluation]:
    """Check the keys, and read the files. There is an evaluation for each system, or for each convention."""
    if not settings.labels:
        raise InputError("Give recommendations=FILE, predictions=FILE or both.")
    if len(settings.labels) > 1 and len(settings.convention) > 1:
        raise InputError("Give several files or several conventions, not both.")
    if (settings.warm_only or settings.history) and settings.train is None:
        key = "warm_only" if settings.warm_only else "history"
        raise InputError(f"{key} needs the training data: add train=FILE.")
    check_labels(settings.labels, settings.reference)
    evaluators = evaluators_for(settings, settings.convention, settings.config_folders, format=settings)
    check_gate(settings, settings.labels, evaluators[0].metrics[0])
    return plan_file_evaluations(settings, evaluators)


def execute(settings: EvaluateSettings) -> EvaluateResult:
    """Record each evaluation as a run, and compare the systems if there are several."""
    plan = plan_evaluations(settings)
    evaluations = {}
    comparison = None
    with open_store(settings.destination) as store:
        if len(settings.labels) > 1:
            first, comparison = _compare_systems(store, settings, plan)
            evaluations[plan[0].evaluator.convention] = first
        else:
            for planned in plan:
                evaluations[planned.evaluator.convention] = _record(store, settings, planned, parent_run_id=None)
    by_convention = {name: EvaluationResult(evaluation) for name, evaluation in evaluations.items()}
    return EvaluateResult(next(iter(evaluations.values())), by_convention, comparison, _remarks(plan))


def _record(store: Store, settings: EvaluateSettings, planned: FileEvaluation, parent_run_id: str | None) -> Evaluation:
    test = planned.evidence.test
    tags = {
        "kind": "evaluation",
        "dataset": settings.truth_name,
        "algorithm": planned.label,
        "convention": planned.evaluator.convention,
    }
    dataset = {
        "name": settings.truth_name,
        "digest": test.digest,
        "source": source_name(settings.truth),
        "profile": {"test_rows": len(test)},
    }
    params = settings.params | planned.evaluator.params | {"data_digest": test.digest}
    name = f"{planned.label} against {settings.truth_name}"
    description = RunDescription("evaluate", name, tags, params, dataset, parent_run_id)
    return record_evaluation(store, description, planned.compute)


def _compare_systems(
    store: Store, settings: EvaluateSettings, plan: list[FileEvaluation]
) -> tuple[Evaluation, ComparisonResult]:
    """The first system's evaluation, and the comparison of all."""
    truth = settings.truth_name
    name = f"{', '.join(settings.labels)} against {truth}"
    run_id = store.start(RunDescription("evaluate", name, {"kind": "comparison", "dataset": truth}, settings.params))
    evaluations = [_record(store, settings, planned, parent_run_id=run_id) for planned in plan]
    samples = [
        ModelSample(ComparedModel(algorithm=planned.label, dataset=truth), [evaluation])
        for planned, evaluation in zip(plan, evaluations, strict=True)
    ]
    metrics = {metric.label: metric for planned in plan for metric in planned.evaluator.metrics}
    comparison = compare_samples([DatasetSamples(truth, samples, _protocol(plan))], list(metrics.values()), settings)
    return evaluations[0], save_comparison(store, run_id, comparison)


def _protocol(plan: list[FileEvaluation]) -> str:
    protocol = "Given lists, against a given truth" + plan[0].evaluator.in_words
    predicted_rows = max(planned.counts.get("predicted_rows", 0) for planned in plan)
    if predicted_rows:
        protocol += f"; predictions on the same {predicted_rows:,} of {len(plan[0].evidence.test):,} rows"
    return protocol


def _remarks(plan: list[FileEvaluation]) -> tuple[str, ...]:
    """Each remark once, with the labels of its files unless it holds for all."""
    labels_by_remark: dict[str, list[str]] = {}
    for planned in plan:
        for remark in planned.remarks:
            labels_by_remark.setdefault(remark, []).append(planned.label)
    return tuple(
        remark if len(labels) == len(plan) else f"{', '.join(labels)}: {remark}"
        for remark, labels in labels_by_remark.items()
    )
