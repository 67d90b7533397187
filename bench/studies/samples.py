"""A model's evaluations as the arrays that the statistics take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bench.evaluation.evaluator import PSEUDO
from bench.execution.results import Evaluation
from bench.metrics.measured import ratio_of_sums
from bench.protocols.splits.periods import Window
from bench.studies.comparison import ComparedModel
from bench.studies.segmentation import Segmentation


@dataclass(frozen=True)
class ModelSample:
    """One model on one data set: an evaluation for each split and, within it, each seed.

    `user_ids` are those of all splits, where each has its own users, as a backtest's windows do.
    """

    model: ComparedModel
    evaluations: Sequence[Evaluation]
    user_ids: np.ndarray | None = None

    @property
    def label(self) -> str:
        return self.model.algorithm

    @property
    def seeds(self) -> int:
        return len(self.evaluations) // self.model.splits

    def has(self, metric: str) -> bool:
        """Whether the metric is defined in every evaluation."""
        return all(np.isfinite(evaluation.run.metrics.get(metric, np.nan)) for evaluation in self.evaluations)

    def _by_split_and_seed(self, values: ArrayLike) -> np.ndarray:
        return np.asarray(values, dtype=np.float64).reshape(self.model.splits, self.seeds, -1)

    def column(self, name: str) -> np.ndarray | None:
        """A column of per_user.parquet as splits x seeds x users. It is NaN in a run without it, or None in all."""
        tables = [evaluation.per_user for evaluation in self.evaluations]
        if not any(name in table for table in tables):
            return None
        values = np.full((len(tables), len(tables[0]["user"] if self.user_ids is None else self.user_ids)), np.nan)
        for row, table, places in zip(values, tables, self._places_of_users, strict=True):
            row[places] = table.get(name, np.nan)
        return self._by_split_and_seed(values)

    def per_user(self, metric: str) -> np.ndarray | None:
        """Splits x seeds x users, or None for a metric of the lists as a whole."""
        for name in (metric, metric + PSEUDO):
            if all(name in evaluation.per_user for evaluation in self.evaluations):
                return self.column(name)
        return None

    @cached_property
    def _places_of_users(self) -> list[np.ndarray | slice]:
        """For each evaluation, where its users lie among `user_ids`."""
        if self.user_ids is None:
            return [slice(None)] * len(self.evaluations)
        all_users = pd.Index(self.user_ids)
        return [all_users.get_indexer(evaluation.per_user["user"]) for evaluation in self.evaluations]

    def per_run(self, metric: str) -> np.ndarray:
        """Splits x seeds x 1."""
        return self._by_split_and_seed([evaluation.run.metrics[metric] for evaluation in self.evaluations])

    def deviation(self, metric: str) -> float | None:
        """Between its runs. A single run has none."""
        return float(self.per_run(metric).std(ddof=1)) if len(self.evaluations) > 1 else None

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
        windows: the time that each split tests on, in a backtest.
    """

    dataset: str
    samples: Sequence[ModelSample]
    protocol: str
    sampled: str | None = None
    overlap: float = 0.0
    segmentations: Sequence[Segmentation] = ()
    windows: Sequence[Window] = ()

    def per_user(self, metric: str) -> dict[str, np.ndarray]:
        """By the models' labels, over the same users. Empty for a metric of the lists as a whole."""
        found = {sample.label: sample.per_user(metric) for sample in self.samples if sample.has(metric)}
        values = {label: array for label, array in found.items() if array is not None}
        return dict(zip(values, over_common_users(list(values.values())), strict=True)) if values else {}


def _filled(values: np.ndarray, is_counted: np.ndarray) -> np.ndarray:
    """One run's values. If a counted user has none, pseudo-values take the place of all and keep the mean."""
    is_defined = ~np.isnan(values)
    if is_defined[is_counted].all():
        return values
    return np.asarray(ratio_of_sums(is_counted, np.nan_to_num(values), is_defined).pseudo_values)


def in_splits_with_users(samples: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Arrays of splits x seeds x users, without the splits in which a run counts nobody, as in a small segment."""
    has_users = np.all([(~np.isnan(sample)).any(axis=2).all(axis=1) for sample in samples], axis=0)
    return [sample[has_users] for sample in samples]


def over_common_users(samples: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Arrays of splits x seeds x users, over the users who count for any of them in a split."""
    is_counted = np.any([~np.isnan(sample).all(axis=1) for sample in samples], axis=0)  # splits x users
    common = []
    for sample in samples:
        filled = [[_filled(run, is_counted[split]) for run in runs] for split, runs in enumerate(sample)]
        common.append(np.array(filled)[:, :, is_counted.any(axis=0)])
    return common
