"""From the names that a user asked for to their values."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench.evaluation.custom_metrics import check_custom, measure_custom
from bench.metrics.conventions import BY_NAME
from bench.metrics.evidence import Evidence
from bench.metrics.measured import Measured
from bench.metrics.registry import all_metrics, offline_metrics
from bench.metrics.settings import MAX_K, Suite
from bench.plugins.code import Code
from bench.plugins.finding import find_code
from bench.support.errors import InputError, unknown

_LACKING = {
    "lists": "lists of recommendations",
    "predictions": "predicted ratings: an algorithm with a predict method, or predictions=FILE",
    "ratings": "ratings in the test data",
    "scores": "a score for each held-out item, beyond the given lists: add predictions=FILE",
    "ranks": "scores for all candidates, beyond the given lists: run the model as a plug-in",
    "train": "the training data: add train=FILE",
    "universe": "the training data or a catalogue: add train=FILE or catalog=FILE",
    "genres": "the items' genres or categories: add catalog=FILE",
}


@dataclass(frozen=True)
class PlannedMetric:
    """One metric at one cut-off. `code` is set for a user's own."""

    name: str
    k: int
    at_k: bool
    required: bool
    needs: tuple[str, ...]
    higher_is_better: bool
    code: Code | None = None

    @property
    def label(self) -> str:
        return f"{self.name}@{self.k}" if self.at_k else self.name

    def lacking(self, holds: Callable[[str], bool]) -> str | None:
        return next((_LACKING[need] for need in self.needs if not holds(need)), None)


def _built_in(label: str, cutoffs: Iterable[int], required: bool) -> list[PlannedMetric]:
    name, at, cutoff = label.lower().partition("@")
    if name not in offline_metrics():
        if name in all_metrics():
            raise InputError(f"{name} is a {all_metrics()[name].family} metric. `recsys-bench list` shows the others.")
        raise unknown("metric", name, offline_metrics())
    metric = offline_metrics()[name]
    if at and not (metric.at and cutoff.isdecimal() and 1 <= int(cutoff[:9]) <= MAX_K):
        rule = f"a cut-off from 1 to {MAX_K:,}" if metric.at else "no cut-off"
        raise InputError(f"'{label}' is no metric: {name} takes {rule}.")
    higher = metric.better == "higher"
    return [
        PlannedMetric(name, k, bool(metric.at), required, metric.needs, higher)
        for k in ([int(cutoff)] if at else cutoffs)
    ]


def _custom(reference: Any, cutoffs: Iterable[int], folders: tuple[Path, ...]) -> list[PlannedMetric]:
    if isinstance(reference, str) and (found := re.fullmatch(r"(.+:\w+)@(\w*)", reference)):
        if not (found[2].isdecimal() and 1 <= int(found[2][:9]) <= MAX_K):
            raise InputError(f"'{reference}' is no metric: it takes a cut-off from 1 to {MAX_K:,}.")
        reference, cutoffs = found[1], [int(found[2])]
    code = find_code(reference, folders)
    if code.name in all_metrics() or not code.name.isidentifier():
        raise InputError(f"A metric of your own cannot be called '{code.name}'. Give the function another name.")
    code, higher, needs = check_custom(code)
    return [PlannedMetric(code.name, k, True, True, needs, higher, code) for k in cutoffs]


def plan_metrics(
    suite: Suite, cutoffs: Iterable[int], convention: str, folders: tuple[Path, ...] = ()
) -> tuple[PlannedMetric, ...]:
    """The suite's metrics that the convention defines. Naming one that it lacks is an error."""
    defined = BY_NAME[convention].functions
    planned: dict[str, PlannedMetric] = {}
    for entry, required in [
        *((name, True) for name in suite.names),
        *((name, False) for name in suite.optional),
    ]:
        is_custom = not isinstance(entry, str) or ":" in entry
        for wanted in _custom(entry, cutoffs, folders) if is_custom else _built_in(entry, cutoffs, required):
            if is_custom or wanted.name in defined:
                first = planned.setdefault(wanted.label, wanted)
                if len({(code.digest, code.place) for code in (first.code, wanted.code) if code}) > 1:
                    raise InputError(f"Two metrics of your own are called {wanted.name}. Rename one.")
            elif required:
                raise InputError(f"The convention {convention} has no {wanted.name}. It has: {', '.join(defined)}.")
    if not planned:
        raise InputError(f"The convention {convention} has none of these metrics. It has: {', '.join(defined)}.")
    return tuple(planned.values())


def computable(
    planned: tuple[PlannedMetric, ...], holds: Callable[[str], bool], subject: str
) -> tuple[PlannedMetric, ...]:
    """Those that the input allows. It is an error if that leaves out a named one, or all."""
    possible = tuple(wanted for wanted in planned if not wanted.lacking(holds))
    for wanted in planned:
        if wanted not in possible and (wanted.required or not possible):
            raise InputError(f"{subject}: {wanted.label} needs {wanted.lacking(holds)}.")
    return possible


def measure_all(evidence: Evidence, planned: Iterable[PlannedMetric], convention: str) -> dict[str, Measured]:
    functions, by_cutoff, results = BY_NAME[convention].functions, {evidence.k: evidence}, {}
    for wanted in planned:
        if wanted.k not in by_cutoff:
            by_cutoff[wanted.k] = replace(evidence, k=wanted.k)
        at_k = by_cutoff[wanted.k]
        if wanted.code:
            results[wanted.label] = measure_custom(wanted.code, wanted.needs, at_k)
        else:
            results[wanted.label] = functions[wanted.name](at_k)
    return results
