"""Links from a metric's label to the formula that gave its values, at the end of the page."""

from collections.abc import Collection
from typing import NamedTuple

from bench.metrics.departures import as_computed
from bench.metrics.registry import CONVENTION_SOURCES, Metric, all_metrics, lookup
from bench.report.grid import GridCell


class Definition(NamedTuple):
    anchor: str
    metric: Metric
    convention: str


def _definition(metric: Metric, convention: str) -> Definition:
    computed = as_computed(metric, convention)
    if computed == metric:
        return Definition(f"metric-{metric.name}", metric, "standard")
    return Definition(f"metric-{metric.name}-{convention}", computed, convention)


def metric_heading(label: str, convention: str) -> GridCell:
    """A user's own metric has no link."""
    metric = lookup(label)
    return GridCell(label, link=f"#{_definition(metric, convention).anchor}" if metric else None)


def linked_definitions(links: Collection[str | None]) -> list[Definition]:
    """Those to which these links lead."""
    everything = [
        _definition(metric, convention) for metric in all_metrics().values() for convention in CONVENTION_SOURCES
    ]
    return [definition for definition in dict.fromkeys(everything) if f"#{definition.anchor}" in links]
