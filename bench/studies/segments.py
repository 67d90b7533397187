"""Who gains: estimates and tests within segments of the users, and on some kinds of item apart."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bench.evaluation.planned_metrics import PlannedMetric
from bench.stats.holm import holm
from bench.stats.paired import paired_test
from bench.studies.comparison import Gap, SegmentEstimate, SegmentTest
from bench.studies.estimating import interval_fields, paired_fields, tested_pairs
from bench.studies.samples import DatasetSamples, ModelSample, in_splits_with_users, over_common_users
from bench.studies.settings import SignificanceSettings

WARMTH = "warm or cold users"
# Each way of dividing the held-out items. For each segment, the start of its column's name in per_user.parquet.
_ITEM_DIVISIONS = {
    "known or new items": {"known": "known", "new": "new"},
    "items repeated or new to the user": {"repeated": "repeat", "new": "explore"},
}
# By the models' labels, arrays of splits x seeds x users.
Values = dict[str, np.ndarray]


class _Family(NamedTuple):
    """One metric in each segment of one division. Holm's correction runs over all its segments and pairs."""

    by: str
    metric: str
    higher_is_better: bool
    values_by_segment: dict[str, Values]


@dataclass
class Segments:
    estimates: list[SegmentEstimate] = field(default_factory=list)
    tests: list[SegmentTest] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)


def _column(samples: Sequence[ModelSample], name: str) -> Values:
    """Of the models that have it. Pseudo-values do not serve: they keep only the mean of all users."""
    return {sample.label: values for sample in samples if (values := sample.column(name)) is not None}


def _counted(values_by_segment: dict[str, Values]) -> dict[str, Values]:
    """Each segment over the users who count in it, and over the splits that have such users."""
    counted = {}
    for segment, values in values_by_segment.items():
        values = {label: array for label, array in values.items() if not np.isnan(array).all()}
        arrays = in_splits_with_users(list(values.values()))
        if arrays and len(arrays[0]):
            counted[segment] = dict(zip(values, over_common_users(arrays), strict=True))
    return counted


def _user_divisions(data: DatasetSamples) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    """Each division's name, and for each of its segments a mask of the members."""
    training_rows = _column(data.samples[:1], "training_rows")
    for rows in training_rows.values():
        is_cold = rows[:, :1] == 0
        if is_cold.any():
            yield WARMTH, {"warm": ~is_cold, "cold": is_cold}
    for segmentation in data.segmentations:
        yield segmentation.by, dict(segmentation.members())


def _families(data: DatasetSamples, metrics: Sequence[PlannedMetric]) -> Iterator[_Family]:
    for by, members in _user_divisions(data):
        for metric in metrics:
            values = _column(data.samples, metric.label)
            within = {
                segment: {label: np.where(is_member, array, np.nan) for label, array in values.items()}
                for segment, is_member in members.items()
            }
            counted = _counted(within)
            if by != WARMTH or len(counted) == 2:
                yield _Family(by, metric.label, metric.higher_is_better, counted)
    recall = f"recall@{metrics[0].k}"
    for by, columns in _ITEM_DIVISIONS.items():
        counted = _counted({segment: _column(data.samples, f"{name}_{recall}") for segment, name in columns.items()})
        if len(counted) == 2:
            yield _Family(by, recall, True, counted)


def _estimates(data: DatasetSamples, family: _Family, alpha: float) -> list[SegmentEstimate]:
    return [
        SegmentEstimate(
            algorithm=label,
            dataset=data.dataset,
            metric=family.metric,
            by=family.by,
            value=segment,
            users=array.shape[2],
            **interval_fields(array, family.metric, alpha, data.overlap),
        )
        for segment, values in family.values_by_segment.items()
        for label, array in values.items()
    ]


def _tests(data: DatasetSamples, family: _Family, settings: SignificanceSettings) -> list[SegmentTest]:
    tests = {
        (segment, (a, b)): paired_test(values[a], values[b], settings.alpha, data.overlap)
        for segment, values in family.values_by_segment.items()
        for a, b in tested_pairs(values, settings.reference)
    }
    adjusted = holm([test.p for test in tests.values()])
    return [
        SegmentTest(
            dataset=data.dataset,
            metric=family.metric,
            by=family.by,
            value=segment,
            **paired_fields(pair, test, p_adjusted, family.higher_is_better, settings.alpha),
        )
        for ((segment, pair), test), p_adjusted in zip(tests.items(), adjusted, strict=True)
    ]


def _gaps(estimates: Sequence[SegmentEstimate], higher_is_better: bool) -> Iterator[Gap]:
    for label in dict.fromkeys(row.algorithm for row in estimates):
        of_the_model = [row for row in estimates if row.algorithm == label]
        if len(of_the_model) > 1:
            best, *_, worst = sorted(of_the_model, key=lambda row: row.mean, reverse=higher_is_better)
            yield Gap(
                algorithm=label,
                dataset=best.dataset,
                metric=best.metric,
                by=best.by,
                best=best.value,
                worst=worst.value,
                gap=abs(best.mean - worst.mean),
            )


def segments_of(
    datasets: Sequence[DatasetSamples], metrics: Sequence[PlannedMetric], settings: SignificanceSettings
) -> Segments:
    """For the divisions that were asked for, and for those by warmth, newness and repeats where both sides exist."""
    segments = Segments()
    for data in datasets:
        for family in _families(data, metrics):
            estimates = _estimates(data, family, settings.alpha)
            segments.estimates += estimates
            segments.tests += _tests(data, family, settings)
            segments.gaps += _gaps(estimates, family.higher_is_better)
    return segments
