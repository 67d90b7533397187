"""The plots. Series differ in marker and dash as well as colour, so they read without it."""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from typing import Any

from bench.tracking.store import Record, Store

Row = dict[str, Any]
Series = Mapping[str, Sequence[tuple[float, float]]]
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#b8860b", "#56b4e9")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "osD^vPX*<>hp"
_STYLE = {
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "recsys-bench",
    "text.parse_math": False,  # a $ in a user's label is a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}
_MAX_LABEL = 28


@dataclass(frozen=True)
class Plot:
    """`name` is safe in a file's name. Nothing is drawn until an image is asked for."""

    name: str
    title: str
    draw: Callable[[Any], None]
    height: float = 3.2

    def on(self, dataset: str) -> "Plot":
        return replace(self, title=f"{self.title} on {dataset}")


def as_image(plot: Plot, format: str) -> bytes:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    image = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(figsize=(5.2, plot.height), dpi=130, layout="constrained")
        plot.draw(figure.add_subplot())
        figure.savefig(image, format=format)
    return image.getvalue()


def _short(label: str) -> str:
    label = "".join(sign if sign.isprintable() else " " for sign in label)
    return label if len(label) <= _MAX_LABEL else "..." + label[3 - _MAX_LABEL :]


def _draw_series(series: Series, x_label: str, y_label: str, log_x: bool, axes: Any) -> None:
    from matplotlib.ticker import FormatStrFormatter, NullFormatter

    lines = []
    for points, colour, dash, marker in zip(series.values(), cycle(_COLOURS), cycle(_DASHES), cycle(_MARKERS)):
        if not points:  # it still takes its turn, so that a model looks the same in every plot
            continue
        style = {"linestyle": dash, "markersize": 4} if len(points) > 1 else {"linestyle": "none", "markersize": 7}
        lines += axes.plot(
            *zip(*points, strict=True),
            color=colour,
            marker=marker,
            markevery=max(1, len(points) // 7),
            **style,
        )
    axes.set(xlabel=x_label, ylabel=y_label, xscale="log" if log_x else "linear")
    if log_x:
        low, high = axes.get_xlim()
        axes.set_xlim(min(low, high / 30), high)  # wide enough for a labelled power of ten
        axes.xaxis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
    axes.figure.legend(
        lines, [_short(label) for label, points in series.items() if points], loc="outside right upper", fontsize=8
    )


def _series_plot(name: str, title: str, series: Series, x_label: str, y_label: str, log_x: bool = False) -> list[Plot]:
    return [Plot(name, title, partial(_draw_series, series, x_label, y_label, log_x))] if any(series.values()) else []


def _draw_intervals(
    rows: Sequence[tuple[str, float, float | None, float | None]], x_label: str, at_zero: bool, axes: Any
) -> None:
    for place, (_, value, low, high) in enumerate(rows):
        if low is not None and high is not None:
            axes.plot([low, high], [place, place], color=_COLOURS[0], marker="|")
        axes.plot(value, place, "o", color=_COLOURS[0], markersize=4)
    axes.set_yticks(range(len(rows)), [_short(row[0]) for row in rows])
    axes.set(xlabel=x_label, ylim=(len(rows) - 0.5, -0.5))
    if at_zero:
        axes.axvline(0, color="black", linewidth=0.8)


def _interval_plot(name: str, title: str, rows: Sequence[Any], x_label: str, at_zero: bool = False) -> list[Plot]:
    return [Plot(name, title, partial(_draw_intervals, rows, x_label, at_zero), 0.9 + 0.24 * len(rows))] if rows else []


def interval_plots(comparison: Row) -> Iterator[Plot]:
    for dataset in dict.fromkeys(row["dataset"] for row in comparison["results"]):
        results = [row for row in comparison["results"] if row["dataset"] == dataset]
        metric = results[0]["metric"]
        rows = [(row["algorithm"], row["mean"], row["low"], row["high"]) for row in results if row["metric"] == metric]
        rows.sort(key=lambda row: row[1], reverse=comparison["higher_is_better"][metric])
        yield from _interval_plot(
            "intervals", f"{metric} on {dataset}, with {1 - comparison['alpha']:.0%} intervals", rows, metric
        )


def lift_plots(analysis: Row) -> list[Plot]:
    rows = [
        (
            outcome["name"] + (f", {lift['variant']}" if len(outcome["lifts"]) > 1 else ""),
            *(None if lift[key] is None else 100 * lift[key] for key in ("relative", "relative_low", "relative_high")),
        )
        for outcome in analysis["outcomes"]
        for lift in outcome["lifts"]
        if lift["relative"] is not None
    ]
    title = f"Relative lift over {analysis['control']}, with {1 - analysis['alpha']:.0%} intervals"
    return _interval_plot("lifts", title, rows[:100], "per cent", at_zero=True)


def trade_off_plots(values: Mapping[str, Mapping[str, float | None]]) -> list[Plot]:
    """`values` has, for each algorithm, its metrics and `train_seconds`."""
    labels = list(dict.fromkeys(label for own in values.values() for label in own))
    accuracy = next((label for label in labels if label.startswith("ndcg@")), None)
    if accuracy is None or len(values) < 2:
        return []
    k, plots = accuracy.partition("@")[2], []
    for name, label in (
        ("time", "train_seconds"),
        ("novelty", f"novelty@{k}"),
        ("coverage", f"catalog_coverage@{k}"),
    ):
        pairs = {algorithm: (own.get(label), own.get(accuracy)) for algorithm, own in values.items()}
        series = {
            algorithm: [(max(x, 1e-3) if name == "time" else x, y)]
            for algorithm, (x, y) in pairs.items()
            if x is not None and y is not None
        }
        x_label = "training time (s)" if name == "time" else label
        plots += _series_plot(f"accuracy-{name}", f"Accuracy against {name}", series, x_label, accuracy, name == "time")
    return plots


def _curve(store: Store, record: Record, name: str) -> list[tuple[float, float]]:
    return list(store.history(record, name)) if name in record.values else []


def curve_plots(store: Store, records: Mapping[str, Record]) -> list[Plot]:
    """Metrics against k, and ROC curves. One run's metrics share a plot."""
    plots = []
    if len(records) == 1:
        (record,) = records.values()
        series = {name: _curve(store, record, f"curve/{name}_by_k") for name in ("ndcg", "recall", "precision")}
        plots += _series_plot("metrics-by-k", "Metrics against k", series, "k", "", log_x=True)
    for name in ("ndcg", "recall") if len(records) > 1 else ():
        series = {label: _curve(store, record, f"curve/{name}_by_k") for label, record in records.items()}
        plots += _series_plot(f"{name}-by-k", f"{name} against k", series, "k", name, log_x=True)
    for name, title in (
        ("auc", "ROC curve over all candidates"),
        ("rating_auc", "ROC curve of liked against disliked"),
    ):
        series = {
            label: [(step / 100, rate) for step, rate in _curve(store, record, f"curve/roc_of_{name}")]
            for label, record in records.items()
        }
        plots += _series_plot(f"roc-{name}", title, series, "false positive rate", "true positive rate")
    return plots


def learning_plots(store: Store, records: Mapping[str, Record]) -> list[Plot]:
    """Models log values of different scales, so each curve is scaled to run from 0 to 1."""
    fits = store.remaining(
        {label: own.tags["fit_run_id"] for label, own in records.items() if "fit_run_id" in own.tags}
    )
    series: dict[str, list[tuple[float, float]]] = {}
    for label, fit in fits.items():
        if not fit.section("epoch"):
            series[label] = []
        for name in fit.section("epoch"):
            points = [(step, value) for step, value in store.history(fit, f"epoch/{name}") if abs(value) < 1e300]
            values = [value for _, value in points]
            if len(points) > 1 and (span := max(values) - min(values)):
                series[f"{label}: {name}"] = [(max(step, 1), (value - min(values)) / span) for step, value in points]
    return _series_plot("learning", "Learning curves", series, "epoch", "value, scaled to its own range", log_x=True)


def attach_run_plots(store: Store, records: Iterable[Record]) -> None:
    """Store each run's curves as images too, for MLflow's UI."""
    for record in records:
        if "plots" not in record.tags:
            plots = curve_plots(store, {record.name: record})
            store.attach(record.run_id, {f"{plot.name}.png": as_image(plot, "png") for plot in plots})
            store.client.set_tag(record.run_id, "plots", len(plots))
