"""A fit and its evaluations, as they are asked for."""

from collections.abc import Callable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bench.execution.executors.base import Work
from bench.fitting.task import RunContents
from bench.tracking.records import RunDescription


@dataclass(frozen=True)
class PlannedEvaluation:
    """One evaluation of a fit, which is stored as a run of its own.

    Attributes:
        key: a digest of all that is known to decide its values, beside the fit.
        compute: takes the fit's outputs.
        places: where the user's own metrics in it lie.
    """

    description: RunDescription
    key: str
    compute: Callable[[Any], RunContents]
    places: AbstractSet[str] = frozenset()


@dataclass(frozen=True, eq=False)
class PlannedFit:
    """What to train, and how to evaluate it.

    Attributes:
        force: train even if a stored fit would serve.
        negatives: a digest of the sampled candidates whose scores it needs. They are no part of the key.
        place: where its plug-in lies, which is no part of the key either.
    """

    work: Work
    description: RunDescription
    evaluations: tuple[PlannedEvaluation, ...]
    force: bool = False
    negatives: str | None = None
    place: str = ""

    @cached_property
    def key(self) -> str:
        return self.work.task.key(self.work.data)

    def is_served_by(self, tags: Mapping[str, Any]) -> bool:
        """Whether a fit with these tags has all that this one needs."""
        is_deep_enough = tags["key"] == self.key and int(tags["depth"]) >= self.work.task.depth
        return is_deep_enough and self.negatives in (None, tags.get("negatives"))


def merge_equal_fits(planned: Sequence[PlannedFit]) -> dict[PlannedFit, list[PlannedFit]]:
    """Each fit to train, with the planned ones that it serves. It asks for all that any of them does."""
    negatives_by_key = {fit.key: fit.negatives for fit in planned if fit.negatives}
    groups: dict[tuple[str, str, str | None], list[PlannedFit]] = {}
    for fit in planned:
        groups.setdefault((fit.key, fit.place, fit.negatives or negatives_by_key.get(fit.key)), []).append(fit)
    merged = {}
    for group in groups.values():
        first = next((fit for fit in group if fit.negatives), group[0])
        depth = max(fit.work.task.depth for fit in group)
        if depth > first.work.task.depth:
            deeper = replace(first.work.task, depth=depth)  # type: ignore[type-var]
            first = replace(first, work=first.work._replace(task=deeper))
        merged[first] = group
    return merged
