"""A model's evaluations as the arrays that the statistics take."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bench.evaluation.evaluator import PSEUDO
from bench.execution.results import Evaluation
from bench.metrics.measured import ratio_of_sums
from bench.studies.comparison import ComparedModel
from bench.studies.segmentation import Segmentation


@dataclass(frozen=True)
class ModelSample:
    """One model on one data set: an evaluation for each split and, within it, each seed."""

    model: ComparedModel
    evaluations: Sequence[Evaluation]

    @property
    def label(self) -> str:
        return self.model.algorithm

    @property
    def seeds(self) -> int:
        return len(self.evaluations) // self.model.splits

    def has(self, metric: str) -> bool:
        """Whether the metric is defined in every evaluation."""
        return all(np.isfinite(evaluation.run.metrics.get(metric, np.nan)) for evaluation in self.evaluations)

    def _by_split_and_seed(self, values: Sequence[object]) -> np.ndarray:
        return np.array(values, dtype=np.float64).reshape(self.model.splits, self.seeds, -1)

    def per_user(self, metric: str) -> np.ndarray | None:
        """Splits x seeds x users, or None for a metric of the lists as a whole."""
        tables = [evaluation.per_user for evaluation in self.evaluations]
        columns = [table.get(metric, table.get(metric + PSEUDO)) for table in tables]
        return None if any(column is None for column in columns) else self._by_split_and_seed(columns)

    def per_run(self, metric: str) -> np.ndarray:
        """Splits x seeds x 1."""
        return self._by_split_and_seed([evaluation.run.metrics[metric] for evaluation in self.evaluations])

    def mean(self, name: str) -> float | None:
        """Of any value that its runs hold, such as a time."""
        values = [evaluation.run.values[name] for evaluation in self.evaluations if name in evaluation.run.values]
        return float(np.mean(values)) if values else None


@dataclass(frozen=True)
class DatasetSamples:
    """The models that finished on one data set.

    Attributes:
        protocol: in words.
        sampled: the candidates in words, unless they are all items.
        overlap: a split's test rows over its training rows, which the test over several splits corrects for.
        segmentations: one for each column under `by`.
    """

    dataset: str
    samples: Sequence[ModelSample]
    protocol: str
    sampled: str | None = None
    overlap: float = 0.0
    segmentations: Sequence[Segmentation] = ()


def _filled(values: np.ndarray, is_counted: np.ndarray) -> np.ndarray:
    """One run's values. If a counted user has none, pseudo-values take the place of all and keep the mean."""
    is_defined = ~np.isnan(values)
    if is_defined[is_counted].all():
        return values
    return np.asarray(ratio_of_sums(is_counted, np.nan_to_num(values), is_defined).pseudo_values)


def over_common_users(samples: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Arrays of splits x seeds x users, over the users who count for any of them in a split."""
    is_counted = np.any([~np.isnan(sample).all(axis=1) for sample in samples], axis=0)  # splits x users
    common = []
    for sample in samples:
        filled = [[_filled(run, is_counted[split]) for run in runs] for split, runs in enumerate(sample)]
        common.append(np.array(filled)[:, :, is_counted.any(axis=0)])
    return common
