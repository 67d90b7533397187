"""Judging outputs against the truth, and what an evaluation's run holds."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bench.data.split import Split
from bench.digest import digest, file_digest
from bench.fitting.artifacts import list_rows, sample_lists, to_parquet
from bench.fitting.task import Computed
from bench.metrics import registry
from bench.metrics.curves import curves, recall_by_popularity
from bench.metrics.evidence import Evidence, present
from bench.metrics.measured import Measured
from bench.metrics.settings import MetricOptions
from bench.metrics.suites import Wanted, measure_all
from bench.plugins.code import own_code

PSEUDO = " (pseudo-value)"


@dataclass(frozen=True, eq=False)
class Judgement:
    """How to evaluate. A `brief` one, as of a tuning trial, stores its values and nothing else."""

    metrics: tuple[Wanted, ...]
    convention: str
    options: MetricOptions
    relevance_threshold: float | None = None
    warm_only: bool = False
    catalog: pd.DataFrame | None = None
    brief: bool = False

    @property
    def deepest(self) -> int:
        return max(wanted.k for wanted in self.metrics)

    @property
    def params(self) -> dict[str, Any]:
        cutoffs = sorted({wanted.k for wanted in self.metrics})
        return {
            "k": cutoffs[0] if len(cutoffs) == 1 else cutoffs,
            "convention": self.convention,
            "convention_source": registry.CONVENTION_SOURCES[self.convention],
            "relevance_threshold": self.relevance_threshold,
            "warm_only": self.warm_only,
            "metrics": {"names": [wanted.label for wanted in self.metrics], **self.options.model_dump()},
        }

    @property
    def key(self) -> str:
        return digest(
            self.params,
            self.brief,
            [wanted.code.digest for wanted in self.metrics if wanted.code],
            None if self.catalog is None else self.catalog.to_json(),
            own_code(__name__).digest,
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

    def apply(self, evidence: Evidence) -> Computed:
        results, evidence = self.measure(evidence), self._framed(evidence)
        computed = Computed({label: result.value for label, result in results.items()})
        computed.metrics |= {
            f"undefined/{label}": result.undefined for label, result in results.items() if result.undefined
        }
        if self.brief:
            return computed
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
        masks["lists_without_truth"] = ~judged & (evidence.lengths > 0)
    if evidence.holds("predictions"):
        masks["rows_without_prediction"] = evidence.counted & np.isnan(present(evidence.outputs.predictions))
    cold = Split(evidence.training, test).cold_counts() if evidence.holds("train") else {}
    return {name: int(mask.sum()) for name, mask in masks.items()} | cold


def _per_user(evidence: Evidence, results: dict[str, Measured]) -> dict[str, np.ndarray]:
    columns = {"user": evidence.test.user_ids}
    if evidence.holds("train"):
        columns["training_rows"] = evidence.training.user_counts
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
