"""A metric against a setting for which a comparison was given several values."""

from collections import defaultdict
from collections.abc import Iterator
from math import nan
from typing import Any

from bench.report.comparison_view import DatasetView
from bench.report.drawing import Plot, category_plot
from bench.report.names import printed_name
from bench.studies.comparison import Estimate
from bench.studies.trials import settings_text


def _in_order(values: list[Any]) -> list[Any]:
    """Numbers go by size, and other values stay as they were listed."""
    distinct = [value for place, value in enumerate(values) if value not in values[:place]]
    return sorted(distinct) if all(isinstance(value, int | float) for value in distinct) else distinct


def _plot(view: DatasetView, setting: str) -> Plot:
    metric, values = view.metrics[0], []
    lines: dict[str, dict[str, Estimate]] = defaultdict(dict)
    for model in view.rows.algorithms:
        estimate = view.estimate(model.algorithm, metric)
        if estimate and setting in model.varied:
            others = settings_text({name: value for name, value in model.varied.items() if name != setting})
            values.append(model.varied[setting])
            lines[f"{model.entry} {others}".strip()][str(model.varied[setting])] = estimate
    categories = list(map(str, _in_order(values)))
    series = {
        label: [
            (row.mean, row.low, row.high) if (row := line.get(value)) else (nan, None, None) for value in categories
        ]
        for label, line in lines.items()
    }
    name = printed_name(metric)
    title = f"{name} against {setting} on {view.where}, with {1 - view.rows.alpha:.0%} intervals"
    return category_plot("sensitivity", title, categories, series, setting, name)


def sensitivity_plots(view: DatasetView) -> Iterator[Plot]:
    """The first metric against each varied setting, with a line for each entry of `algorithms`."""
    for setting in dict.fromkeys(name for model in view.rows.algorithms for name in model.varied):
        yield _plot(view, setting)
