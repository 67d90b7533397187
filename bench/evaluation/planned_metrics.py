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
from bench.metrics.registry import all_metrics, offline_metrics, usual_label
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
    "repeats": "held-out items that their user has had before: add repeats=true",
    "propensities": "propensities: add propensities=FILE, or propensities=popularity for an estimate",
    "genres": "the items' genres or categories: add catalog=FILE",
}


@dataclass(frozen=True)
class PlannedMetric:
    """One metric at one cut-off.

    Attributes:
        at_k: the cut-off matters, and is part of the label.
        required: it was asked for by name, so it is an error if the input does not allow it.
        needs: the parts of the evidence that it reads.
        code: the function, for a user's own metric.
    """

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

    @property
    def needs_ranking(self) -> bool:
        """Whether it needs more of a model than predicted ratings."""
        return any(need in self.needs for need in ("lists", "scores", "ranks"))

    @property
    def needs_held_out(self) -> bool:
        """Whether it looks at held-out items beyond the lists."""
        return self.name == "r_precision" or "scores" in self.needs or "ranks" in self.needs

    def lacking(self, holds: Callable[[str], bool]) -> str | None:
        """In words, the first of its needs that the input does not hold."""
        return next((_LACKING[need] for need in self.needs if not holds(need)), None)


def _is_cutoff(text: str) -> bool:
    return text.isdecimal() and 1 <= int(text[:9]) <= MAX_K


def _plan_built_in(label: str, cutoffs: Iterable[int], required: bool) -> list[PlannedMetric]:
    name, at_sign, cutoff = usual_label(label).partition("@")
    if name not in offline_metrics():
        if name in all_metrics():
            raise InputError(f"{name} is a {all_metrics()[name].family} metric. `recsys-bench list` shows the others.")
        raise unknown("metric", name, offline_metrics())
    metric = offline_metrics()[name]
    if at_sign:
        if not (metric.at and _is_cutoff(cutoff)):
            rule = f"a cut-off from 1 to {MAX_K:,}" if metric.at else "no cut-off"
            raise InputError(f"'{label}' is no metric: {name} takes {rule}.")
        cutoffs = [int(cutoff)]
    higher_is_better = metric.better == "higher"
    return [PlannedMetric(name, k, bool(metric.at), required, metric.needs, higher_is_better) for k in cutoffs]


def _plan_custom(reference: Any, cutoffs: Iterable[int], folders: tuple[Path, ...]) -> list[PlannedMetric]:
    """`reference` is a function, or text such as my_metrics.py:freshness@20."""
    with_cutoff = re.fullmatch(r"(.+:\w+)@(\w*)", reference) if isinstance(reference, str) else None
    if with_cutoff:
        if not _is_cutoff(with_cutoff[2]):
            raise InputError(f"'{reference}' is no metric: it takes a cut-off from 1 to {MAX_K:,}.")
        reference = with_cutoff[1]
        cutoffs = [int(with_cutoff[2])]
    code = find_code(reference, folders)
    if code.name in all_metrics() or not code.name.isidentifier():
        raise InputError(f"A metric of your own cannot be called '{code.name}'. Give the function another name.")
    code, higher_is_better, needs = check_custom(code)
    return [
        PlannedMetric(code.name, k, at_k=True, required=True, needs=needs, higher_is_better=higher_is_better, code=code)
        for k in cutoffs
    ]


def _refuse_namesakes(first: PlannedMetric, second: PlannedMetric) -> None:
    if first.code is None or second.code is None:
        return
    if (first.code.digest, first.code.place) != (second.code.digest, second.code.place):
        raise InputError(f"Two metrics of your own are called {second.name}. Rename one.")


def plan_metrics(
    suite: Suite, cutoffs: Iterable[int], convention: str, folders: tuple[Path, ...] = ()
) -> tuple[PlannedMetric, ...]:
    """The suite's metrics that the convention defines. Naming one that it lacks is an error.

    Args:
        cutoffs: for the metrics whose label has none.
        folders: where a user's own metrics may lie, beside the current folder.
    """
    defined = BY_NAME[convention].functions
    entries = [(entry, True) for entry in suite.names] + [(entry, False) for entry in suite.optional]
    planned: dict[str, PlannedMetric] = {}
    for entry, required in entries:
        is_custom = not isinstance(entry, str) or ":" in entry
        metrics = _plan_custom(entry, cutoffs, folders) if is_custom else _plan_built_in(entry, cutoffs, required)
        for metric in metrics:
            if is_custom or metric.name in defined:
                first = planned.setdefault(metric.label, metric)
                _refuse_namesakes(first, metric)
            elif required:
                raise InputError(f"The convention {convention} has no {metric.name}. It has: {', '.join(defined)}.")
    if not planned:
        raise InputError(f"The convention {convention} has none of these metrics. It has: {', '.join(defined)}.")
    return tuple(planned.values())


def computable(
    planned: tuple[PlannedMetric, ...], holds: Callable[[str], bool], subject: str
) -> tuple[PlannedMetric, ...]:
    """Those that the input allows. It is an error if that leaves out a named one, or all.

    Args:
        holds: whether the input meets a need, as `Evidence.holds` tells.
        subject: what is evaluated, for the message.
    """
    possible = tuple(metric for metric in planned if not metric.lacking(holds))
    for metric in planned:
        if metric not in possible and (metric.required or not possible):
            raise InputError(f"{subject}: {metric.label} needs {metric.lacking(holds)}.")
    return possible


def measure_all(evidence: Evidence, planned: Iterable[PlannedMetric], convention: str) -> dict[str, Measured]:
    """Each metric's result, by its label. The metrics of one cut-off share their work."""
    functions = BY_NAME[convention].functions
    evidence_by_cutoff = {evidence.k: evidence}
    results: dict[str, Measured] = {}
    for metric in planned:
        if metric.k not in evidence_by_cutoff:
            evidence_by_cutoff[metric.k] = replace(evidence, k=metric.k)
        at_cutoff = evidence_by_cutoff[metric.k]
        if metric.code:
            results[metric.label] = measure_custom(metric.code, metric.needs, at_cutoff)
        else:
            results[metric.label] = functions[metric.name](at_cutoff)
    return results
