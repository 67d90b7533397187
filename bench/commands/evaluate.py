"""Score another tool's lists or predictions, from files or DataFrames."""

from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.data.given.item_lists import one_item_a_row
from bench.data.given.lists import (
    FileRows,
    TieKeys,
    as_interactions,
    check_overlap,
    on_common_ids,
    read_part,
    refuse_copied_truth,
)
from bench.data.given.padding import without_padding
from bench.data.given.truth import with_outcomes
from bench.data.specs import FileFormat, OptionalSource, RequiredSource, source_name
from bench.evaluation.checks import check_ids, check_threshold
from bench.evaluation.evaluator import Evaluator
from bench.evaluation.planned_metrics import computable
from bench.evaluation.settings import EvaluationSettings, evaluator_for
from bench.evaluation.submission import Submission, on_common_rows
from bench.execution.recording import record_evaluation
from bench.execution.results import Evaluation
from bench.fitting.task import RunContents
from bench.fitting.ties import TieOrder
from bench.metrics.conventions import BY_NAME
from bench.metrics.evidence import Evidence
from bench.metrics.registry import CONVENTION_SOURCES
from bench.metrics.settings import CONVENTIONS, ConventionName
from bench.protocols.split import Split
from bench.report.comparison_files import save_comparison
from bench.report.grid import Grid, as_markdown, figure
from bench.report.results import ComparisonResult, EvaluationResult
from bench.studies.comparing import DatasetSamples, compare_samples
from bench.studies.comparison import ComparedModel
from bench.studies.samples import ModelSample
from bench.studies.settings import SignificanceSettings, check_labels
from bench.support.errors import InputError
from bench.support.spec import Seed, as_list
from bench.tracking.opening import open_store
from bench.tracking.records import RunDescription
from bench.tracking.settings import CommandSettings
from bench.tracking.store import Store

Files = dict[str, RequiredSource]


def _labelled(files: Any) -> Any:
    """One file, a list of files named by their paths, or a mapping from labels to files."""
    if files is None or isinstance(files, dict):
        return files or {}
    sources = as_list(files)
    names = [PurePath(source_name(source)).name for source in sources]
    if len(set(names)) < len(names):
        names = [source_name(source) for source in sources]
    if len(set(names)) < len(names):
        raise ValueError("should give each its own label, as in {mine:a.csv,theirs:b.csv}")
    return dict(zip(names, sources, strict=True))


def _conventions(names: Any) -> Any:
    return CONVENTIONS if names == "all" else as_list(names)


class EvaluateSettings(CommandSettings, EvaluationSettings, SignificanceSettings, FileFormat):
    truth: RequiredSource
    recommendations: Annotated[Files, BeforeValidator(_labelled)]
    predictions: Annotated[Files, BeforeValidator(_labelled)]
    train: OptionalSource
    user: str | None
    item: str | None
    rating: str | None
    outcome: str | None
    rank_column: str | None
    score_column: str | None
    history: Annotated[tuple[RequiredSource, ...] | None, BeforeValidator(as_list)]
    row_order: bool
    ties: Literal["id", "seed"] | None
    seed: Seed
    convention: Annotated[tuple[ConventionName, ...], BeforeValidator(_conventions), Field(min_length=1)]  # type: ignore[assignment]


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
        conventions = {
            name: result._document() | {"source": CONVENTION_SOURCES[name]}
            for name, result in self._by_convention.items()
        }
        return (
            super()._document()
            | {"conventions": conventions, "remarks": self.remarks}
            | (self.comparison._document() if self.comparison else {})
        )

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


@dataclass(frozen=True, eq=False)
class Submitted:
    """One submission under one convention, read and checked."""

    label: str
    evaluator: Evaluator
    evidence: Evidence
    counts: dict[str, int]
    remarks: list[str]

    def compute(self) -> RunContents:
        computed = self.evaluator.apply(self.evidence)
        computed.metrics |= {f"count/{name}": count for name, count in self.counts.items()}
        if self.remarks:
            computed.tags["remarks"] = " ".join(self.remarks)
        return computed


def _judgements(settings: EvaluateSettings) -> list[Evaluator]:
    """Side by side, a convention simply leaves out the metrics that it lacks."""
    if len(settings.convention) == 1:
        return [evaluator_for(settings.but(convention=settings.convention[0]), settings.config_folders, settings)]
    standard = evaluator_for(settings.but(convention="standard"), settings.config_folders, settings)
    evaluators = [
        replace(
            standard,
            convention=name,
            metrics=tuple(
                metric for metric in standard.metrics if metric.code or metric.name in BY_NAME[name].functions
            ),
        )
        for name in settings.convention
    ]
    if not any(evaluator.metrics for evaluator in evaluators):
        raise InputError(f"None of the conventions {', '.join(settings.convention)} has {standard.metrics[0].name}.")
    return [evaluator for evaluator in evaluators if evaluator.metrics]


class GivenFiles(NamedTuple):
    """Every file's rows over one set of ids. `known` has the training rows, and then each history."""

    truth: FileRows
    known: list[FileRows]
    lists: dict[str, FileRows]
    predictions: dict[str, FileRows]
    counts: dict[str, int]


def _read_files(settings: EvaluateSettings, predictions: Files, evaluator: Evaluator) -> GivenFiles:
    keys = ("user", "item", "rating", "outcome", "rank_column", "score_column")
    names = {key: getattr(settings, key) for key in keys}
    known_sources = [] if settings.train is None else [settings.train, *(settings.history or ())]
    truth = read_part("truth", settings.truth, settings, names)
    known = [read_part("train", source, settings, names) for source in known_sources]
    lists = [
        read_part("recommendations", source, settings, names, settings.row_order)
        for source in settings.recommendations.values()
    ]
    predicted = [read_part("predictions", source, settings, names) for source in predictions.values()]
    truth, *known = one_item_a_row([truth, *known], others=[*lists, *predicted])
    catalog_items = () if evaluator.catalog is None else evaluator.catalog.index
    lists = [without_padding(table, [truth, *known], catalog_items) for table in lists]
    truth, known, counts = with_outcomes(truth, known, settings.outcome, settings.rating, bool(predicted))
    if not any(metric.code and "train" in metric.needs for metric in evaluator.metrics):
        known = [table.without("rating") for table in known]  # only a metric of the user's own reads them
    rows = iter(on_common_ids([truth, *known, *lists, *predicted]))
    return GivenFiles(
        next(rows),
        [next(rows) for _ in known],
        {label: next(rows) for label in settings.recommendations},
        {label: next(rows) for label in predictions},
        counts,
    )


def _tie_keys(settings: EvaluateSettings, convention: str, truth: FileRows) -> TieKeys | None:
    """The order among equal scores, or None for the convention's own."""
    if settings.ties == "id":
        return lambda users, items: items
    if settings.ties == "seed" or convention == "standard":
        return lambda users, items: TieOrder.of(truth.user_ids, truth.item_ids, settings.seed).keys(users, items)
    return None


def plan_evaluations(settings: EvaluateSettings) -> list[Submitted]:
    lists, predictions = settings.recommendations, settings.predictions
    if not lists and not predictions:
        raise InputError("Give recommendations=FILE, predictions=FILE or both.")
    if len(lists) == len(predictions) == 1:
        predictions = dict(zip(lists, predictions.values(), strict=True))
    labels = list(lists | predictions)
    if len(labels) > 1 and len(settings.convention) > 1:
        raise InputError("Give several files or several conventions, not both.")
    if (settings.warm_only or settings.history) and settings.train is None:
        raise InputError(f"{'warm_only' if settings.warm_only else 'history'} needs the training data: add train=FILE.")
    check_labels(labels, settings.reference)
    evaluators = _judgements(settings)
    files = _read_files(settings, predictions, evaluators[0])
    test = as_interactions(files.truth)
    nothing = test.take(np.arange(0))
    train, *history = [as_interactions(rows) for rows in files.known] or [nothing]
    split = Split(train, test, history=nothing.followed_by(*history) or None)
    check_threshold(evaluators[0], test)
    check_ids(evaluators[0], test, settings.ids, "ids")
    for rows in (*files.lists.values(), *files.predictions.values()):
        check_overlap(rows, files.truth, train)
        if settings.score_column is None:
            refuse_copied_truth(rows, test)
    predicted = on_common_rows(files.predictions, files.truth, split)
    planned: list[Submitted] = []
    for label in labels:
        submission = Submission(files.lists.get(label), predicted.get(label), files.truth, split)
        remarks = submission.remarks(evaluators[0])
        for evaluator in evaluators:
            tie_keys = _tie_keys(settings, evaluator.convention, files.truth)
            evidence, counts = submission.evidence(BY_NAME[evaluator.convention].ordering, tie_keys, evaluator)
            holds = replace(evidence, catalog=evaluator.catalog).holds
            if planned and len(evaluators) > 1 and all(wanted.lacking(holds) for wanted in evaluator.metrics):
                continue
            possible = replace(evaluator, metrics=computable(evaluator.metrics, holds, label))
            planned.append(Submitted(label, possible, evidence, counts | files.counts, remarks))
    return planned


def _record(store: Store, settings: EvaluateSettings, planned: Submitted, parent: str | None) -> Evaluation:
    truth, test = PurePath(source_name(settings.truth)).name, planned.evidence.test
    tags = {
        "kind": "evaluation",
        "dataset": truth,
        "algorithm": planned.label,
        "convention": planned.evaluator.convention,
    }
    dataset = {
        "name": truth,
        "digest": test.digest,
        "source": source_name(settings.truth),
        "profile": {"test_rows": len(test)},
    }
    params = settings.params | planned.evaluator.params | {"data_digest": test.digest}
    description = RunDescription("evaluate", f"{planned.label} against {truth}", tags, params, dataset, parent)
    return record_evaluation(store, description, planned.compute)


def _remarks(planned: list[Submitted]) -> tuple[str, ...]:
    """Each remark once, with the labels of its files unless it holds for all."""
    remarks = []
    for remark in dict.fromkeys(remark for submitted in planned for remark in submitted.remarks):
        labels = [submitted.label for submitted in planned if remark in submitted.remarks]
        remarks.append(remark if len(labels) == len(planned) else f"{', '.join(labels)}: {remark}")
    return tuple(remarks)


def _compared(
    store: Store, settings: EvaluateSettings, planned: list[Submitted]
) -> tuple[Evaluation, ComparisonResult]:
    truth, labels = PurePath(source_name(settings.truth)).name, [submitted.label for submitted in planned]
    tags = {"kind": "comparison", "dataset": truth}
    parent = store.start(RunDescription("evaluate", f"{', '.join(labels)} against {truth}", tags, settings.params))
    evaluations = [_record(store, settings, submitted, parent) for submitted in planned]
    samples = [
        ModelSample(ComparedModel(algorithm=label, dataset=truth), [evaluation])
        for label, evaluation in zip(labels, evaluations, strict=True)
    ]
    metrics = {metric.label: metric for submitted in planned for metric in submitted.evaluator.metrics}
    protocol = "Given lists, against a given truth" + planned[0].evaluator.in_words
    if predicted_rows := max(submitted.counts.get("predicted_rows", 0) for submitted in planned):
        protocol += f"; predictions on the same {predicted_rows:,} of {len(planned[0].evidence.test):,} rows"
    comparison = compare_samples([DatasetSamples(truth, samples, protocol)], list(metrics.values()), settings)
    return evaluations[0], save_comparison(store, parent, comparison)


def settings_of(config: Config, composer: Composer) -> EvaluateSettings:
    return composer.settings(EvaluateSettings, config)


def execute(settings: EvaluateSettings) -> EvaluateResult:
    planned, comparison = plan_evaluations(settings), None
    with open_store(settings.destination) as store:
        if len({submitted.label for submitted in planned}) > 1:
            first, comparison = _compared(store, settings, planned)
            evaluations = {planned[0].evaluator.convention: first}
        else:
            evaluations = {
                submitted.evaluator.convention: _record(store, settings, submitted, None) for submitted in planned
            }
    by_convention = {name: EvaluationResult(evaluation) for name, evaluation in evaluations.items()}
    return EvaluateResult(next(iter(evaluations.values())), by_convention, comparison, _remarks(planned))
