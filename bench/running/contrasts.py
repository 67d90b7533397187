"""From the per-user values that evaluations stored to intervals, tests and breakdowns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from bench.fitting.artifacts import from_parquet
from bench.metrics.measured import ratio_of_sums
from bench.metrics.registry import lookup
from bench.metrics.suites import PlannedMetric
from bench.running.judgement import PSEUDO
from bench.stats.holm import holm
from bench.stats.intervals import UNBOUNDED
from bench.stats.paired import mean_interval, paired_test
from bench.tracking.records import Record

Row = dict[str, Any]
_ACTIVITY_GROUPS = 3


@dataclass
class Entrant:
    """One algorithm on one data set: an evaluation for each split and, within it, each seed."""

    label: str
    facts: Row = field(default_factory=dict)
    splits: int = 1
    records: list[Record] = field(default_factory=list)
    tables: list[dict[str, np.ndarray]] = field(default_factory=list)

    def add(self, record: Record, artifacts: dict[str, bytes]) -> None:
        self.records.append(record)
        self.tables.append(from_parquet(artifacts["per_user.parquet"]))

    @property
    def seeds(self) -> int:
        return len(self.records) // self.splits

    def has(self, label: str) -> bool:
        return bool(self.records) and all(np.isfinite(record.metrics.get(label, np.nan)) for record in self.records)

    def _stacked(self, values: list[Any]) -> np.ndarray:
        return np.array(values, dtype=np.float64).reshape(self.splits, self.seeds, -1)

    def per_user(self, label: str) -> np.ndarray | None:
        """Splits x seeds x users, or None for a metric of the lists as a whole."""
        found = [table.get(label, table.get(label + PSEUDO)) for table in self.tables]
        return None if any(own is None for own in found) else self._stacked(found)

    def per_run(self, label: str) -> np.ndarray:
        return self._stacked([record.metrics[label] for record in self.records])

    def mean(self, name: str) -> float | None:
        values = [record.values[name] for record in self.records if name in record.values]
        return float(np.mean(values)) if values else None


def _over_common_users(samples: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The users who count for any model in a split. Where one is undefined, pseudo-values keep each mean as it is."""
    counted = np.any([~np.isnan(sample).all(axis=1) for sample in samples], axis=0)

    def filled(values: np.ndarray, users: np.ndarray) -> np.ndarray:
        defined = ~np.isnan(values)
        if defined[users].all():
            return values
        return np.asarray(ratio_of_sums(users, np.nan_to_num(values), defined).pseudo_values)

    whole = [
        np.array([[filled(values, users) for values in split] for split, users in zip(sample, counted, strict=True)])
        for sample in samples
    ]
    return [sample[:, :, counted.any(axis=0)] for sample in whole]


@dataclass(frozen=True)
class Level:
    """`overlap` is a split's test rows over its training rows."""

    alpha: float
    overlap: float = 0.0

    def interval(self, sample: np.ndarray, label: str) -> Row:
        metric = lookup(label)
        estimate = mean_interval(sample, self.alpha, self.overlap, metric.bounds if metric else UNBOUNDED)
        return {"mean": estimate.value, "low": estimate.low, "high": estimate.high}


def _tests(samples: dict[str, np.ndarray], metric: PlannedMetric, reference: str | None, level: Level) -> Iterator[Row]:
    pairs = list(combinations(samples, 2))
    if reference is not None:
        pairs = [(label, reference) for label in samples if label != reference and reference in samples]
    results = [paired_test(samples[a], samples[b], level.alpha, level.overlap) for a, b in pairs]
    for (a, b), test, adjusted in zip(pairs, results, holm([test.p for test in results]), strict=True):
        wins, losses = (test.higher, test.lower) if metric.higher_is_better else (test.lower, test.higher)
        leader = a if (test.value > 0) == metric.higher_is_better else b
        yield {
            "a": a,
            "b": b,
            "difference": test.value,
            "low": test.low,
            "high": test.high,
            "p": test.p,
            "p_adjusted": adjusted,
            "effect_size": test.effect_size,
            "wins": wins,
            "ties": test.level,
            "losses": losses,
            "better": leader if adjusted < level.alpha else None,
        }


def _activity_groups(values: np.ndarray, activity: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    counted = ~np.isnan(values).all(axis=(0, 1))
    edges = np.unique(np.quantile(activity[counted], np.arange(1, _ACTIVITY_GROUPS) / _ACTIVITY_GROUPS, method="lower"))
    for group in np.unique(np.searchsorted(edges, activity[counted])):
        members = counted & (np.searchsorted(edges, activity) == group)
        span = np.unique([activity[members].min(), activity[members].max()])
        yield "-".join(map(str, span)) + " training rows", values[:, :, members]


def _breakdown(entrant: Entrant, metric: PlannedMetric, level: Level) -> Iterator[Row]:
    """The metric by thirds of the users' training rows, and recall by the items' popularity."""
    values, activity = entrant.per_user(metric.label), entrant.tables[0].get("training_rows")
    if activity is None:
        return
    groups: list[tuple[str, str, str, Any]] = []
    if values is not None and metric.label in entrant.tables[0]:
        groups += [("user activity", name, metric.label, own) for name, own in _activity_groups(values, activity)]
    for column in entrant.tables[0]:
        part, _, label = column.partition("_")
        if part in ("head", "tail") and label.startswith("recall@"):
            groups.append(("item popularity", f"{part} items", label, entrant.per_user(column)))
    for by, name, label, sample in groups:
        if not np.isnan(sample).all(axis=2).any():
            (sample,) = _over_common_users([sample])
            yield {"by": by, "group": name, "metric": label, "users": sample.shape[2], **level.interval(sample, label)}


def _reversals(results: list[Row], metric: PlannedMetric) -> Iterator[Row]:
    """The pairs that sampled candidates and the full ranking put in opposite orders."""
    for a, b in combinations([row for row in results if row.get("full_ranking") is not None], 2):
        if (a["mean"] - b["mean"]) * (a["full_ranking"] - b["full_ranking"]) < 0:
            ahead, behind = (a, b) if (a["mean"] > b["mean"]) == metric.higher_is_better else (b, a)
            yield {"sampled": ahead["algorithm"], "full_ranking": behind["algorithm"]}


def compare_entrants(
    dataset: str, entrants: Sequence[Entrant], metrics: Sequence[PlannedMetric], reference: str | None, level: Level
) -> dict[str, list[Row]]:
    """Holm's family is the pairs tested on one metric, at one k, on one data set."""
    found: dict[str, list[Row]] = {"results": [], "tests": [], "breakdowns": [], "algorithms": [], "reversals": []}
    for metric in metrics:
        place, label = {"dataset": dataset, "metric": metric.label}, metric.label
        taking_part = [entrant for entrant in entrants if entrant.has(label)]
        by_user = {entrant.label: values for entrant in taking_part if (values := entrant.per_user(label)) is not None}
        samples = dict(zip(by_user, _over_common_users(list(by_user.values())), strict=True)) if by_user else {}
        results = [
            {
                "algorithm": entrant.label,
                **place,
                **level.interval(samples.get(entrant.label, entrant.per_run(label)), label),
            }
            | {"seeds": entrant.seeds, "full_ranking": entrant.mean(f"full_ranking/{label}")}
            for entrant in taking_part
        ]
        found["results"] += results
        found["tests"] += [place | test for test in _tests(samples, metric, reference, level)]
        found["reversals"] += [place | pair for pair in _reversals(results, metric)]
    for entrant in (entrant for entrant in entrants if entrant.records):
        place = {"algorithm": entrant.label, "dataset": dataset}
        if entrant.has(metrics[0].label):
            found["breakdowns"] += [place | row for row in _breakdown(entrant, metrics[0], level)]
        costs = {name: entrant.mean(f"time/{name}") for name in ("train_seconds", "recommend_seconds")}
        runs = {"seeds": entrant.seeds, "splits": entrant.splits, "run_ids": [own.run_id for own in entrant.records]}
        found["algorithms"].append(
            place | entrant.facts | runs | {"costs": costs, "counts": counts_of(entrant.records[0])}
        )
    return found


def counts_of(record: Record, section: str = "count") -> dict[str, int]:
    return {name: int(value) for name, value in sorted(record.section(section).items())}
