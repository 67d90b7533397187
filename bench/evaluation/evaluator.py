"""Judging outputs against the truth, and what an evaluation's run holds."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bench.evaluation.custom_metrics import MeasuredByUser
from bench.evaluation.list_tables import list_rows, sample_lists
from bench.evaluation.planned_metrics import PlannedMetric, measure_all
from bench.fitting.artifacts import to_parquet
from bench.fitting.task import RunContents
from bench.metrics import registry
from bench.metrics.curves import curves, recall_by_popularity
from bench.metrics.evidence import Evidence, present
from bench.metrics.measured import Measured
from bench.metrics.settings import MetricOptions
from bench.plugins import dependencies
from bench.protocols.split import Split
from bench.support.digest import digest, file_digest
from bench.support.messages import warn
from bench.support.source_digests import source_of

PSEUDO = " (pseudo-value)"


@dataclass(frozen=True, eq=False)
class Evaluator:
    """How to evaluate. A `brief` one, as of a tuning trial, stores its values and nothing else.

    `warm_only` leaves out the cold users. `warm_rows_only` leaves out the predictions for cold users and cold items.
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
        return max(wanted.k for wanted in self.metrics)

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
        labels = {own.label for own in self.metrics}
        return replace(self, metrics=(*self.metrics, *(own for own in other.metrics if own.label not in labels)))

    @staticmethod
    def ranks(metric: PlannedMetric) -> bool:
        return not {"lists", "scores", "ranks"}.isdisjoint(metric.needs)

    @property
    def needs_ranking(self) -> bool:
        return any(map(self.ranks, self.metrics))

    @property
    def needs_held_out(self) -> bool:
        """Whether a metric looks at held-out items beyond the lists."""
        return any(own.name == "r_precision" or {"scores", "ranks"} & set(own.needs) for own in self.metrics)

    @property
    def params(self) -> dict[str, Any]:
        cutoffs = sorted({wanted.k for wanted in self.metrics})
        return {
            "k": cutoffs[0] if len(cutoffs) == 1 else cutoffs,
            "convention": self.convention,
            "convention_source": registry.CONVENTION_SOURCES[self.convention],
            "relevance_threshold": self.relevance_threshold,
            "warm_only": self.warm_only,
            "warm_rows_only": self.warm_rows_only or None,
            "metrics": {"names": [wanted.label for wanted in self.metrics], **self.options.model_dump()},
        }

    @property
    def places(self) -> set[str]:
        """Those of the user's own metrics."""
        return {wanted.code.place for wanted in self.metrics if wanted.code}

    @property
    def key(self) -> str:
        return digest(
            self.params,
            self.brief,
            [wanted.code.digest for wanted in self.metrics if wanted.code],
            None if self.catalog is None else self.catalog.to_json(),
            source_of("bench.evaluation.of_fit").digest,
            file_digest(Path(registry.__file__).with_suffix(".yaml")),
        )

    def _framed(self, evidence: Evidence) -> Evidence:
        return replace(
            evidence,
            k=self.metrics[0].k,
            catalog=self.catalog,
            relevance_threshold=self.relevance_threshold,
            warm_only=self.warm_only,
            options=self.options,
        )

    def measure(self, evidence: Evidence) -> dict[str, Measured]:
        return measure_all(self._framed(evidence), self.metrics, self.convention)

    def apply(self, evidence: Evidence, full_ranking: Evidence | None = None) -> RunContents:
        """`full_ranking` is the same fit among all items, where `evidence` is among sampled ones."""
        results, evidence = self.measure(evidence), self._framed(evidence)
        computed = RunContents({label: result.value for label, result in results.items()})
        computed.metrics |= {
            f"undefined/{label}": result.undefined for label, result in results.items() if result.undefined
        }
        by_users = [result for result in results.values() if isinstance(result, MeasuredByUser)]
        if usages := [usage for result in by_users for usage in result.usages]:
            computed.artifacts[dependencies.FILE_NAME] = dependencies.encode_usages(usages)
        if self.brief:
            return computed
        if full_ranking is not None:
            ranking = tuple(own for own in self.metrics if self.ranks(own))
            full = measure_all(self._framed(full_ranking), ranking, self.convention)
            computed.metrics |= {f"full_ranking/{label}": result.value for label, result in full.items()}
        computed.metrics |= {f"count/{name}": count for name, count in _counts(evidence).items()}
        computed.artifacts["per_user.parquet"] = to_parquet(_per_user(evidence, results))
        for name, points in curves(
            evidence, {wanted.name for wanted in self.metrics if not wanted.code}, self.convention
        ).items():
            steps = 100 if name.startswith("roc") else 1  # MLflow's steps are whole: per cent for a ROC curve
            computed.curves[f"curve/{name}"] = [(round(x * steps), y) for x, y in points]
        if evidence.holds("lists"):
            deepest = replace(evidence, k=self.deepest).lists
            computed.artifacts["lists.parquet"] = to_parquet(list_rows(evidence.outputs, deepest, evidence.test))
            computed.artifacts["sample_lists.json"] = sample_lists(evidence.lists, evidence.hits, evidence.test)
        return computed


def _counts(evidence: Evidence) -> dict[str, int]:
    test, judged = evidence.test, evidence.judged
    masks = {"users": judged}
    if evidence.holds("lists"):
        masks["users_without_list"] = judged & (evidence.lengths == 0)
        masks["short_lists"] = judged & (evidence.lengths > 0) & (evidence.lengths < evidence.k)
        if (scores := evidence.outputs.list_scores) is not None:
            leading = scores[:, : evidence.k + 1]
            masks["tied_lists"] = judged & (leading[:, 1:] == leading[:, :-1]).any(axis=1)
        masks["lists_without_truth"] = ~judged & (evidence.lengths > 0)
    if evidence.holds("predictions"):
        is_predicted = ~np.isnan(present(evidence.outputs.predictions))
        masks["predicted_rows"] = evidence.counted & is_predicted
        masks["rows_without_prediction"] = evidence.counted & ~is_predicted
    cold = (
        Split(evidence.training, test, history=evidence.history, by_history=True).cold_counts()
        if evidence.holds("train")
        else {}
    )
    return {name: int(mask.sum()) for name, mask in masks.items()} | cold


def _per_user(evidence: Evidence, results: dict[str, Measured]) -> dict[str, np.ndarray]:
    columns = {"user": evidence.test.user_ids}
    if evidence.holds("train"):
        columns["training_rows"] = evidence.past.user_counts
        if evidence.holds("lists"):
            results = results | {
                f"{group}_recall@{evidence.k}": own for group, own in recall_by_popularity(evidence).items()
            }
    for label, result in results.items():
        if result.per_user is not None:
            columns[label] = result.per_user
        elif result.pseudo_values is not None:
            columns[label + PSEUDO] = result.pseudo_values
    return columns


def count_short(subject: str, lengths: np.ndarray, relevant_counts: np.ndarray) -> int:
    """The given lists that end before r_precision's cut-off, with a warning."""
    if short := int(((lengths > 0) & (lengths < relevant_counts)).sum()):
        warn(
            f"{subject}: {short:,} lists are shorter than their user's relevant items, so r_precision "
            f"is only a lower bound. It needs lists of up to {relevant_counts.max():,}."
        )
    return short
