"""A backtest's results window by window, and whether its winner holds in each."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from bench.evaluation.planned_metrics import PlannedMetric
from bench.protocols.splits.periods import as_date
from bench.studies.comparison import Leader, WindowEstimate
from bench.studies.estimating import interval_fields
from bench.studies.samples import DatasetSamples, over_common_users


def window_estimates(data: DatasetSamples, metrics: Sequence[PlannedMetric], alpha: float) -> Iterator[WindowEstimate]:
    """Each model's mean in each window. There are none unless the splits are windows."""
    for metric in metrics if data.windows else ():
        per_user = data.per_user(metric.label)
        for sample in data.samples:
            if not sample.has(metric.label):
                continue
            values = per_user.get(sample.label, sample.per_run(metric.label))
            for number, window in enumerate(data.windows):
                (in_window,) = over_common_users([values[[number]]])
                yield WindowEstimate(
                    algorithm=sample.label,
                    dataset=data.dataset,
                    metric=metric.label,
                    start=as_date(window.start),
                    end=as_date(window.end),
                    users=sample.evaluations[number * sample.seeds].counts["users"],
                    **interval_fields(in_window, metric.label, alpha, overlap=0),
                )


def window_leaders(estimates: Sequence[WindowEstimate], higher_is_better: Mapping[str, bool]) -> list[Leader]:
    """One for each data set and metric that has several models and several windows."""
    if not estimates:
        return []
    leaders = []
    frame = pd.DataFrame([estimate.to_dict() for estimate in estimates])
    for (dataset, metric), rows in frame.groupby(["dataset", "metric"], sort=False):
        means = rows.pivot(index="start", columns="algorithm", values="mean")[rows["algorithm"].unique()]
        if min(means.shape) < 2:
            continue
        means = means if higher_is_better[metric] else -means
        best = means.mean().idxmax()
        is_ahead = means[best] > means.drop(columns=best).max(axis="columns")
        leaders.append(
            Leader(
                algorithm=best,
                dataset=dataset,
                metric=metric,
                windows=len(is_ahead),
                windows_ahead=int(is_ahead.sum()),
                holds=bool(is_ahead.all()),
            )
        )
    return leaders
