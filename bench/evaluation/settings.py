"""What a command can ask of an evaluation."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bench.data.catalog import read_catalog
from bench.data.specs import FileFormat, OptionalSource
from bench.evaluation.evaluator import Evaluator
from bench.evaluation.planned_metrics import plan_metrics
from bench.metrics.conventions import BY_NAME
from bench.metrics.settings import ConventionName, Cutoffs, MetricOptions, Suite
from bench.support.errors import InputError
from bench.support.spec import Number, Spec


class EvaluationSettings(Spec):
    """The keys of every command that evaluates. `Evaluator` says what they mean."""

    metrics: Suite
    k: Cutoffs
    convention: ConventionName
    relevance_threshold: Number | None
    warm_only: bool
    catalog: OptionalSource


def evaluator_for(settings: EvaluationSettings, folders: tuple[Path, ...], format: FileFormat) -> Evaluator:
    """Check the metrics and read the catalogue.

    Args:
        folders: where a user's own metrics may lie, beside the current folder.
        format: how the catalogue's file is read.
    """
    return Evaluator(
        plan_metrics(settings.metrics, settings.k, settings.convention, folders),
        settings.convention,
        MetricOptions(**{name: getattr(settings.metrics, name) for name in MetricOptions.model_fields}),
        settings.relevance_threshold,
        settings.warm_only,
        None if settings.catalog is None else read_catalog(settings.catalog, format),
    )


def evaluators_for(
    settings: EvaluationSettings, conventions: Sequence[str], folders: tuple[Path, ...], format: FileFormat
) -> list[Evaluator]:
    """Like `evaluator_for`, under each convention. Side by side, a convention leaves out the metrics that it lacks."""
    if len(conventions) == 1:
        return [evaluator_for(settings.but(convention=conventions[0]), folders, format)]
    standard = evaluator_for(settings.but(convention="standard"), folders, format)
    evaluators = []
    for convention in conventions:
        defined = BY_NAME[convention].functions
        metrics = tuple(metric for metric in standard.metrics if metric.code or metric.name in defined)
        if metrics:
            evaluators.append(replace(standard, convention=convention, metrics=metrics))
    if not evaluators:
        raise InputError(f"None of the conventions {', '.join(conventions)} has {standard.metrics[0].name}.")
    return evaluators
