"""From models' evaluations to a `Comparison`: intervals, paired tests and breakdowns."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from bench.evaluation.planned_metrics import PlannedMetric
from bench.stats.holm import holm
from bench.stats.paired import paired_test
from bench.studies.backtests import window_estimates, window_leaders
from bench.studies.comparison import Breakdown, ComparedModel, Comparison, Estimate, Failure, PairedTest, Reversal
from bench.studies.estimating import interval_fields, paired_fields, tested_pairs
from bench.studies.gate import gate_checks
from bench.studies.samples import DatasetSamples, ModelSample, in_splits_with_users, over_common_users
from bench.studies.segments import segments_of
from bench.studies.settings import SignificanceSettings
from bench.support.documents import as_json_value

_ACTIVITY_GROUPS = 3


def _tests(
    data: DatasetSamples, values: dict[str, np.ndarray], metric: PlannedMetric, settings: SignificanceSettings
) -> Iterator[PairedTest]:
    """Holm's family is the pairs tested on one metric, at one k, on one data set."""
    pairs = tested_pairs(values, settings.reference)
    tests = [paired_test(values[a], values[b], settings.alpha, data.overlap) for a, b in pairs]
    for pair, test, p_adjusted in zip(pairs, tests, holm([test.p for test in tests]), strict=True):
        fields = paired_fields(pair, test, p_adjusted, metric.higher_is_better, settings.alpha)
        yield PairedTest(dataset=data.dataset, metric=metric.label, **fields)


def _activity_groups(values: np.ndarray, training_rows: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The values of each third of the users, by their training rows, under its name."""
    is_counted = ~np.isnan(values)
    shares = np.arange(1, _ACTIVITY_GROUPS) / _ACTIVITY_GROUPS
    edges = np.unique(np.quantile(training_rows[is_counted], shares, method="lower"))
    groups = np.searchsorted(edges, training_rows)
    for group in np.unique(groups[is_counted]):
        is_member = is_counted & (groups == group)
        span = np.unique([training_rows[is_member].min(), training_rows[is_member].max()]).astype(int)
        yield "-".join(map(str, span)) + " training rows", np.where(is_member, values, np.nan)


def _groups(sample: ModelSample, metric: str) -> Iterator[tuple[str, str, str, Any]]:
    """Each group's kind, name, metric and values: the metric by the users' activity, and recall by popularity."""
    columns = sample.evaluations[0].per_user
    training_rows = sample.column("training_rows")
    if training_rows is None:
        return
    if metric in columns and (values := sample.per_user(metric)) is not None:
        for name, of_the_group in _activity_groups(values, training_rows):
            yield "user activity", name, metric, of_the_group
    for column in columns:
        part, _, label = column.partition("_")
        if part in ("head", "tail") and label.startswith("recall@"):
            yield "item popularity", f"{part} items", label, sample.column(column)


def _breakdowns(data: DatasetSamples, sample: ModelSample, metric: str, alpha: float) -> Iterator[Breakdown]:
    for by, group, label, values in _groups(sample, metric):
        (values,) = in_splits_with_users([values])
        if not len(values):
            continue
        (values,) = over_common_users([values])
        yield Breakdown(
            algorithm=sample.label,
            dataset=data.dataset,
            by=by,
            group=group,
            metric=label,
            users=values.shape[2],
            **interval_fields(values, label, alpha, data.overlap),
        )


def _reversals(estimates: Sequence[Estimate], metric: PlannedMetric) -> Iterator[Reversal]:
    for a, b in combinations(estimates, 2):
        if a.full_ranking is None or b.full_ranking is None:
            continue
        if (a.mean - b.mean) * (a.full_ranking - b.full_ranking) < 0:
            ahead, behind = (a, b) if (a.mean > b.mean) == metric.higher_is_better else (b, a)
            yield Reversal(dataset=a.dataset, metric=a.metric, sampled=ahead.algorithm, full_ranking=behind.algorithm)


def _with_its_runs(sample: ModelSample) -> ComparedModel:
    of_the_runs = {
        "seeds": sample.seeds,
        "splits": sample.model.splits,
        "run_ids": [evaluation.run.run_id for evaluation in sample.evaluations],
        "costs": {name: sample.mean(f"time/{name}") for name in ("train_seconds", "recommend_seconds")},
        "counts": sample.evaluations[0].counts,
    }
    return sample.model.model_copy(update=of_the_runs)


def compare_samples(
    datasets: Sequence[DatasetSamples],
    metrics: Sequence[PlannedMetric],
    settings: SignificanceSettings,
    failures: Sequence[Failure] = (),
) -> Comparison:
    """Estimate and test every metric on each data set. `failures` are the models that take no part."""
    estimates, tests, reversals, breakdowns = list[Estimate](), list[PairedTest](), list[Reversal](), list[Breakdown]()
    for data in datasets:
        for metric in metrics:
            samples = [sample for sample in data.samples if sample.has(metric.label)]
            values = data.per_user(metric.label)
            of_the_metric = [
                Estimate(
                    algorithm=sample.label,
                    dataset=data.dataset,
                    metric=metric.label,
                    seeds=sample.seeds,
                    full_ranking=as_json_value(sample.mean(f"full_ranking/{metric.label}")),
                    deviation=sample.deviation(metric.label),
                    **interval_fields(
                        values.get(sample.label, sample.per_run(metric.label)),
                        metric.label,
                        settings.alpha,
                        data.overlap,
                    ),
                )
                for sample in samples
            ]
            estimates += of_the_metric
            tests += _tests(data, values, metric, settings)
            reversals += _reversals(of_the_metric, metric)
        for sample in data.samples:
            if sample.has(metrics[0].label):
                breakdowns += _breakdowns(data, sample, metrics[0].label, settings.alpha)
    errors = [failure.error for failure in failures]
    if not errors and not estimates:
        errors = ["No metric was defined for any model."]
    segments = segments_of(datasets, metrics, settings)
    windows = [row for data in datasets for row in window_estimates(data, metrics, settings.alpha)]
    higher_is_better = {metric.label: metric.higher_is_better for metric in metrics}
    return Comparison(
        results=estimates,
        tests=tests,
        breakdowns=breakdowns,
        segments=segments.estimates,
        segment_tests=segments.tests,
        gaps=segments.gaps,
        windows=windows,
        leaders=window_leaders(windows, higher_is_better),
        gate=[check for data in datasets for check in gate_checks(data, metrics[0], settings)],
        algorithms=[_with_its_runs(sample) for data in datasets for sample in data.samples],
        reversals=reversals,
        reference=settings.reference,
        alpha=settings.alpha,
        errors=errors,
        failed=list(failures),
        higher_is_better=higher_is_better,
        protocols={data.dataset: data.protocol for data in datasets},
        sampled={data.dataset: data.sampled for data in datasets if data.sampled},
    )
