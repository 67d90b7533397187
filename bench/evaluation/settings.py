"""What a command can ask of an evaluation."""

from pathlib import Path

from bench.data.catalog import read_catalog
from bench.data.specs import FileFormat, OptionalSource
from bench.evaluation.evaluator import Evaluator
from bench.evaluation.planned_metrics import plan_metrics
from bench.metrics.settings import ConventionName, Cutoffs, MetricOptions, Suite
from bench.support.spec import Number, Spec


class EvaluationSettings(Spec):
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
