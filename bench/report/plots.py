"""The plots of comparisons, runs, studies and A/B tests."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from bench.report.comparison_view import dataset_views
from bench.report.drawing import Plot, as_image, interval_plot, series_plot
from bench.report.grid import p_value
from bench.report.names import printed_name
from bench.studies.comparison import Comparison
from bench.studies.trials import Trial, progress
from bench.tracking.records import StoredRun
from bench.tracking.store import Store

Row = dict[str, Any]
_MAX_LEARNING_PLOTS, _MAX_DIFFERENCES = 6, 21


def interval_plots(comparison: Comparison) -> Iterator[Plot]:
    """The first metric's means, and its paired differences, which overlapping intervals of means can hide."""
    for view in dataset_views(comparison):
        metric, name = view.metrics[0], printed_name(view.metrics[0])
        place = f"{name} on {view.where}, with {1 - comparison.alpha:.0%} intervals"
        means = [(view.names[row.algorithm], row.mean, row.low, row.high) for row in view.ranked(metric)]
        yield from interval_plot("intervals", place, means, name)
        differences = []
        for test in view.tests(metric)[:_MAX_DIFFERENCES]:
            pair = f"{view.names[test.a][-12:]} - {view.names[test.b][-12:]}"
            differences.append((f"{pair} *" if test.better else pair, test.difference, test.low, test.high))
        axis = "difference (*: significant after Holm's correction)"
        yield from interval_plot("differences", f"Paired differences in {place}", differences, axis, True)


def lift_plots(analysis: Row) -> list[Plot]:
    rows = [
        (
            (outcome["name"] + (f", {lift['variant']}" if len(outcome["lifts"]) > 1 else ""))[-16:]
            + f" (p {p_value(lift['p_adjusted'])})",
            *(None if lift[key] is None else 100 * lift[key] for key in ("relative", "relative_low", "relative_high")),
        )
        for outcome in analysis["outcomes"]
        for lift in outcome["lifts"]
        if lift["relative"] is not None
    ]
    title = (
        f"Relative lift over {analysis['control']} in {analysis['log']}. The {1 - analysis['alpha']:.0%} "
        f"intervals take "
        "each outcome alone, and p is corrected for testing them all"
    )
    return interval_plot("lifts", title, rows[:100], "per cent", at_zero=True)


def study_plots(trials: list[Trial], objective: str, higher_is_better: bool) -> list[Plot]:
    series = dict(zip(("each trial", "best so far"), progress(trials, higher_is_better), strict=True))
    return series_plot("trials", "Progress of the trials", series, "trial", f"{printed_name(objective)} on validation")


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
        x_label = "training time (s)" if name == "time" else printed_name(label)
        plots += series_plot(
            f"accuracy-{name}", f"Accuracy against {name}", series, x_label, printed_name(accuracy), name == "time"
        )
    return plots


def _curve(store: Store, records: Sequence[StoredRun], name: str) -> list[tuple[float, float]]:
    """The mean over seeds and splits, as in the tables."""
    curves = [dict(store.history(record, name)) if name in record.values else {} for record in records]
    return [(step, fmean(own[step] for own in curves)) for step in curves[0] if all(step in own for own in curves)]


def curve_plots(store: Store, runs: Mapping[str, Sequence[StoredRun]]) -> list[Plot]:
    """Metrics against k, and ROC curves. One model's metrics share a plot."""
    plots = []
    if len(runs) == 1:
        (records,) = runs.values()
        series = {
            printed_name(name): _curve(store, records, f"curve/{name}_by_k") for name in ("ndcg", "recall", "precision")
        }
        plots += series_plot("metrics-by-k", "Metrics against k", series, "k", "", log_x=True)
    for name in ("ndcg", "recall") if len(runs) > 1 else ():
        series = {label: _curve(store, records, f"curve/{name}_by_k") for label, records in runs.items()}
        plots += series_plot(
            f"{name}-by-k", f"{printed_name(name)} against k", series, "k", printed_name(name), log_x=True
        )
    for name, title in (
        ("auc", "ROC curve over the candidates"),
        ("rating_auc", "ROC curve of liked against disliked"),
    ):
        series = {
            label: [(step / 100, rate) for step, rate in _curve(store, records, f"curve/roc_of_{name}")]
            for label, records in runs.items()
        }
        plots += series_plot(f"roc-{name}", title, series, "false positive rate", "true positive rate")
    return plots


def learning_plots(store: Store, records: Mapping[str, StoredRun]) -> list[Plot]:
    """Each model's values have their own scale, so each has its own plot. Validation scores share one."""
    fits = store.remaining(
        {label: own.tags["fit_run_id"] for label, own in records.items() if "fit_run_id" in own.tags}
    )
    plots, validation = [], {}
    for label, fit in fits.items():
        for name in fit.section("epoch"):
            points = [(step, value) for step, value in store.history(fit, f"epoch/{name}") if abs(value) < 1e300]
            if name == "validation":
                validation[label] = points
            elif len(points) > 1:
                title = f"Learning curve of {label}, seed {fit.tags['seed']},"
                plots += series_plot("learning", title, {label: points}, "epoch", name.replace("_", " "))
    shared = series_plot("validation", "Validation by epoch, first seed,", validation, "epoch", "validation score")
    return [*shared, *plots[:_MAX_LEARNING_PLOTS]]


def attach_run_plots(store: Store, records: Iterable[StoredRun]) -> None:
    """Store each run's curves as images too, for MLflow's UI."""
    for record in records:
        if "plots" not in record.tags and store.can_attach(record):
            plots = [plot.on(record.tags["dataset"]) for plot in curve_plots(store, {record.name: [record]})]
            store.attach(record.run_id, {f"{plot.name}.png": as_image(plot, "png") for plot in plots})
            store.set_tag(record.run_id, "plots", str(len(plots)))
