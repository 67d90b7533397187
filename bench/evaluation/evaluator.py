"""Judging outputs against the truth, and what an evaluation's run holds."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bench.evaluation.custom_metrics import CustomMeasured
from bench.evaluation.list_tables import list_rows, sample_lists
from bench.evaluation.planned_metrics import PlannedMetric, measure_all
from bench.fitting.artifacts import to_parquet
from bench.fitting.task import RunContents
from bench.metrics import registry
from bench.metrics.curves import curves_by_k, recall_by_group, roc_curves
from bench.metrics.evidence import Evidence, present
from bench.metrics.measured import Measured
from bench.metrics.settings import MetricOptions
from bench.plugins import dependencies
from bench.support.digest import digest, file_digest
from bench.support.source_digests import source_of

# After a metric's label, it names the column of pseudo-values in per_user.parquet.
PSEUDO = " (pseudo-value)"


@dataclass(frozen=True, eq=False)
class Evaluator:
    """How to evaluate.

    Attributes:
        relevance_threshold: the lowest rating that is relevant. Without one, every test row is.
        warm_only: leaves out the cold users.
        catalog: the user's table of items, indexed by item id.
        brief: stores the means and nothing else, as for a tuning trial.
        warm_rows_only: leaves out the predictions for cold users and cold items.
    """

    metrics: tuple[PlannedMetric, ...]
    convention: str
    options: MetricOptions
    relevance_threshold: float | None = None
    warm_only: bool = False
    catalog: pd.DataFrame | None = None
    brief: bool = False
    warm_rows_only: bool = False

    @property
    def deepest(self) -> int:
        """The highest cut-off."""
        return max(metric.k for metric in self.metrics)

    @property
    def in_words(self) -> str:
        """What departs from the defaults, to follow a protocol's words."""
        parts = []
        if self.relevance_threshold is not None:
            parts.append(f"relevant from a rating of {self.relevance_threshold:g}")
        if self.warm_only:
            parts.append("cold users left out")
        if self.warm_rows_only:
            parts.append("ratings predicted only for users and items with a training row")
        if self.convention != "standard":
            parts.append(f"the convention {self.convention}")
        return "".join(f"; {part}" for part in parts)

    def including(self, other: "Evaluator") -> "Evaluator":
        """This evaluator with the other's metrics too."""
        labels = {metric.label for metric in self.metrics}
        added = [metric for metric in other.metrics if metric.label not in labels]
        return replace(self, metrics=(*self.metrics, *added))

    @property
    def needs_ranking(self) -> bool:
        """Whether a metric needs more of a model than predicted ratings."""
        return any(metric.needs_ranking for metric in self.metrics)

    @property
    def needs_held_out(self) -> bool:
        """Whether a metric looks at held-out items beyond the lists."""
        return any(metric.needs_held_out for metric in self.metrics)

    @property
    def params(self) -> dict[str, Any]:
        """The parameters of an evaluation's run."""
        cutoffs = sorted({metric.k for metric in self.metrics})
        return {
            "k": cutoffs[0] if len(cutoffs) == 1 else cutoffs,
            "convention": self.convention,
            "convention_source": registry.CONVENTION_SOURCES[self.convention],
            "relevance_threshold": self.relevance_threshold,
            "warm_only": self.warm_only,
            "warm_rows_only": self.warm_rows_only or None,
            "metrics": {"names": [metric.label for metric in self.metrics], **self.options.model_dump()},
        }

    @property
    def places(self) -> set[str]:
        """Where the code of the user's own metrics lies."""
        return {metric.code.place for metric in self.metrics if metric.code}

    @property
    def key(self) -> str:
        """A digest of all that decides the values, apart from the fit."""
        return digest(
            self.params,
            self.brief,
            [metric.code.digest for metric in self.metrics if metric.code],
            None if self.catalog is None else self.catalog.to_json(),
            source_of("bench.evaluation.of_fit").digest,
            file_digest(Path(registry.__file__).with_suffix(".yaml")),
        )

    def _with_settings(self, evidence: Evidence) -> Evidence:
        return replace(
            evidence,
            k=self.metrics[0].k,
            catalog=self.catalog,
            relevance_threshold=self.relevance_threshold,
            warm_only=self.warm_only,
            options=self.options,
        )

    def measure(self, evidence: Evidence) -> dict[str, Measured]:
        """Each metric's result, by its label."""
        return measure_all(self._with_settings(evidence), self.metrics, self.convention)

    def apply(self, evidence: Evidence, full_ranking: Evidence | None = None) -> RunContents:
        """Measure, and give all that the evaluation's run holds.

        Args:
            full_ranking: the same fit among all items, where `evidence` is among sampled ones.
        """
        results = self.measure(evidence)
        contents = _means(results)
        if evidence.sampled:
            contents.sampled = {metric.label for metric in self.metrics if metric.needs_ranking}
        if self.brief:
            return contents
        if full_ranking is not None:
            ranking_metrics = [metric for metric in self.metrics if metric.needs_ranking]
            full_results = measure_all(self._with_settings(full_ranking), ranking_metrics, self.convention)
            contents.metrics |= {f"full_ranking/{label}": result.value for label, result in full_results.items()}
        evidence = self._with_settings(evidence)
        contents.metrics |= {f"count/{name}": count for name, count in _counts(evidence).items()}
        contents.artifacts["per_user.parquet"] = to_parquet(_per_user_columns(evidence, results))
        contents.curves |= self._curves(evidence)
        if evidence.holds("lists"):
            deepest_lists = replace(evidence, k=self.deepest).lists
            contents.artifacts["lists.parquet"] = to_parquet(list_rows(evidence.outputs, deepest_lists, evidence.test))
            contents.artifacts["sample_lists.json"] = sample_lists(evidence.lists, evidence.hits, evidence.test)
        return contents

    def _curves(self, evidence: Evidence) -> dict[str, list[tuple[int, float]]]:
        names = {metric.name for metric in self.metrics if metric.code is None}
        curves = {}
        for name, points in roc_curves(evidence, names).items():
            # MLflow's steps are whole numbers, so the rate is stored in per cent.
            curves[f"curve/{name}"] = [(round(rate * 100), value) for rate, value in points]
        for name, points in curves_by_k(evidence, names, self.convention).items():
            curves[f"curve/{name}"] = [(round(k), value) for k, value in points]
        return curves


def _means(results: dict[str, Measured]) -> RunContents:
    """What even a brief evaluation stores: the values, the undefined cases, and what the user's metrics used."""
    contents = RunContents({label: result.value for label, result in results.items()})
    usages: list[dependencies.Usage] = []
    for label, result in results.items():
        if result.undefined:
            contents.metrics[f"undefined/{label}"] = result.undefined
        if isinstance(result, CustomMeasured):
            usages += result.usages
    if usages:
        contents.artifacts[dependencies.FILE_NAME] = dependencies.encode_usages(usages)
    return contents


def _counts(evidence: Evidence) -> dict[str, int]:
    """The counts of users and rows that a reader needs beside the means."""
    judged = evidence.judged
    masks = {"users": judged}
    if evidence.holds("lists"):
        has_list = evidence.lengths > 0
        masks["users_without_list"] = judged & ~has_list
        masks["short_lists"] = judged & has_list & (evidence.lengths < evidence.k)
        if evidence.outputs.list_scores is not None:
            leading = evidence.outputs.list_scores[:, : evidence.k + 1]
            masks["tied_lists"] = judged & (leading[:, 1:] == leading[:, :-1]).any(axis=1)
        masks["lists_without_truth"] = ~judged & has_list
    if evidence.holds("predictions"):
        is_predicted = ~np.isnan(present(evidence.outputs.predictions))
        masks["predicted_rows"] = evidence.counted & is_predicted
        masks["rows_without_prediction"] = evidence.counted & ~is_predicted
    counts = {name: int(mask.sum()) for name, mask in masks.items()}
    if evidence.split is not None:
        counts |= evidence.split.cold_counts()
    return counts


def _per_user_columns(evidence: Evidence, results: dict[str, Measured]) -> dict[str, np.ndarray]:
    columns = {"user": evidence.test.user_ids}
    results = dict(results)
    if evidence.holds("train"):
        columns["training_rows"] = evidence.past.user_counts
        if evidence.holds("lists"):
            for group, recall in recall_by_group(evidence).items():
                results[f"{group}_recall@{evidence.k}"] = recall
    for label, result in results.items():
        if result.per_user is not None:
            columns[label] = result.per_user
        elif result.pseudo_values is not None:
            columns[label + PSEUDO] = result.pseudo_values
    return columns
