"""From the per-user values that evaluations stored to intervals, tests and breakdowns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from bench.fitting.artifacts import from_parquet
from bench.metrics.measured import ratio_of_sums
from bench.metrics.suites import Wanted
from bench.running.judgement import PSEUDO
from bench.stats.holm import holm
from bench.stats.paired import mean_interval, paired_test
from bench.tracking.store import Record

Row = dict[str, Any]
_ACTIVITY_GROUPS = 3


@dataclass
class Entrant:
    """One algorithm on one data set: an evaluation for each seed, with its per-user values."""

    label: str
    facts: Row = field(default_factory=dict)
    records: list[Record] = field(default_factory=list)
    tables: list[dict[str, np.ndarray]] = field(default_factory=list)

    def add(self, record: Record, artifacts: dict[str, bytes]) -> None:
        self.records.append(record)
        self.tables.append(from_parquet(artifacts["per_user.parquet"]))

    def has(self, label: str) -> bool:
        return bool(self.records) and all(np.isfinite(record.metrics.get(label, np.nan)) for record in self.records)

    def per_user(self, label: str) -> np.ndarray | None:
        """Seeds x users, or None for a metric of the lists as a whole."""
        name = next((name for name in (label, label + PSEUDO) if name in self.tables[0]), None)
        return None if name is None else np.stack([table[name] for table in self.tables])

    def cost(self, name: str) -> float | None:
        values = [record.values[name] for record in self.records if name in record.values]
        return float(np.mean(values)) if values else None


def _over_common_users(samples: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The users who count for any model. Where one is undefined, pseudo-values keep each mean as it is."""
    users = np.any([~np.isnan(sample).all(axis=0) for sample in samples], axis=0)

    def filled(values: np.ndarray) -> np.ndarray:
        defined = ~np.isnan(values)
        if defined.all():
            return values
        return np.asarray(ratio_of_sums(np.ones_like(defined), np.nan_to_num(values), defined).pseudo_values)

    return [np.stack([filled(values[users]) for values in sample]) for sample in samples]


def _interval(sample: np.ndarray, alpha: float) -> Row:
    estimate = mean_interval(sample, alpha)
    return {"mean": estimate.value, "low": estimate.low, "high": estimate.high}


def _tests(samples: dict[str, np.ndarray], metric: Wanted, reference: str | None, alpha: float) -> Iterator[Row]:
    pairs = list(combinations(samples, 2))
    if reference is not None:
        pairs = [(label, reference) for label in samples if label != reference and reference in samples]
    results = [paired_test(samples[a], samples[b], alpha) for a, b in pairs]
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
            "better": leader if adjusted < alpha else None,
        }


def _breakdown(entrant: Entrant, metric: Wanted, alpha: float) -> Iterator[Row]:
    """The metric by thirds of the users' training rows, and recall by the items' popularity."""
    values, activity = entrant.per_user(metric.label), entrant.tables[0].get("training_rows")
    if activity is None:
        return
    groups = []
    if values is not None and metric.label in entrant.tables[0]:
        counted = ~np.isnan(values).all(axis=0)
        edges = np.unique(
            np.quantile(activity[counted], np.arange(1, _ACTIVITY_GROUPS) / _ACTIVITY_GROUPS, method="lower")
        )
        for group in np.unique(np.searchsorted(edges, activity[counted])):
            members = counted & (np.searchsorted(edges, activity) == group)
            name = "-".join(map(str, np.unique([activity[members].min(), activity[members].max()]))) + " training rows"
            groups.append(("user activity", name, metric.label, values[:, members]))
    for column in entrant.tables[0]:
        part, _, label = column.partition("_")
        if part in ("head", "tail") and label.startswith("recall@"):
            groups.append(
                (
                    "item popularity",
                    f"{part} items",
                    label,
                    np.stack([table[column] for table in entrant.tables]),
                )
            )
    for by, name, label, sample in groups:
        if not np.isnan(sample).all(axis=1).any():
            (sample,) = _over_common_users([sample])
            yield {
                "by": by,
                "group": name,
                "metric": label,
                "users": sample.shape[1],
                **_interval(sample, alpha),
            }


def compare_entrants(
    dataset: str, entrants: Sequence[Entrant], metrics: Sequence[Wanted], reference: str | None, alpha: float
) -> dict[str, list[Row]]:
    """Holm's family is the pairs tested on one metric, at one k, on one data set."""
    found: dict[str, list[Row]] = {"results": [], "tests": [], "breakdowns": [], "algorithms": []}
    for metric in metrics:
        place = {"dataset": dataset, "metric": metric.label}
        taking_part = [entrant for entrant in entrants if entrant.has(metric.label)]
        by_user = {
            entrant.label: values for entrant in taking_part if (values := entrant.per_user(metric.label)) is not None
        }
        samples = dict(zip(by_user, _over_common_users(list(by_user.values())), strict=True)) if by_user else {}
        for entrant in taking_part:
            of_seeds = np.array([[record.metrics[metric.label]] for record in entrant.records])
            interval = _interval(samples.get(entrant.label, of_seeds), alpha)
            found["results"].append({"algorithm": entrant.label, **place, **interval, "seeds": len(of_seeds)})
        found["tests"] += [place | test for test in _tests(samples, metric, reference, alpha)]
    for entrant in (entrant for entrant in entrants if entrant.records):
        place = {"algorithm": entrant.label, "dataset": dataset}
        if entrant.has(metrics[0].label):
            found["breakdowns"] += [place | row for row in _breakdown(entrant, metrics[0], alpha)]
        costs = {name: entrant.cost(f"time/{name}") for name in ("train_seconds", "recommend_seconds")}
        runs = {"seeds": len(entrant.records), "run_ids": [record.run_id for record in entrant.records]}
        found["algorithms"].append(
            place | entrant.facts | runs | {"costs": costs, "counts": counts_of(entrant.records[0])}
        )
    return found


def counts_of(record: Record, section: str = "count") -> dict[str, int]:
    return {name: int(value) for name, value in sorted(record.section(section).items())}
