"""The plots of comparisons, runs, tunings and A/B tests."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean

from bench.report.backtest_tables import window_plots
from bench.report.comparison_view import dataset_views
from bench.report.drawing import Plot, PlotSet, as_image, interval_plot, series_plot
from bench.report.names import printed_name
from bench.report.sensitivity_plots import sensitivity_plots
from bench.studies.comparison import Comparison
from bench.studies.trials import Trial, progress
from bench.support.digest import digest
from bench.tracking.records import StoredRun
from bench.tracking.store import Store

_MAX_MODELS = 14
_MAX_LEARNING_PLOTS = 6
_MAX_DIFFERENCES = 21


def interval_plots(comparison: Comparison) -> Iterator[Plot]:
    """The first metric's means, and its paired differences, which overlapping intervals of means can hide."""
    for view in dataset_views(comparison):
        metric = view.metrics[0]
        name = printed_name(metric)
        caption = f"{name} on {view.where}, with {1 - comparison.alpha:.0%} intervals"
        means = [(view.names[row.algorithm], row.mean, row.low, row.high) for row in view.ranked(metric)]
        yield from interval_plot("intervals", caption, means, name)
        differences = []
        tests = view.tests(metric)
        for test in tests[:_MAX_DIFFERENCES]:
            pair = f"{view.names[test.a]} - {view.names[test.b]}"
            differences.append((f"{pair} *" if test.better else pair, test.difference, test.low, test.high))
        axis = "difference (*: significant after Holm's correction)"
        which = f"The first {_MAX_DIFFERENCES} paired" if len(tests) > _MAX_DIFFERENCES else "Paired"
        yield from interval_plot("differences", f"{which} differences in {caption}", differences, axis, at_zero=True)
        yield from window_plots(view)
        yield from sensitivity_plots(view)


def tuning_plots(trials: list[Trial], objective: str, higher_is_better: bool) -> list[Plot]:
    """Each trial's value of the metric `objective`, and the best so far."""
    each_trial, best_so_far = progress(trials, higher_is_better)
    series = {"each trial": each_trial, "best so far": best_so_far}
    return series_plot("trials", "Progress of the trials", series, "trial", f"{printed_name(objective)} on validation")


def model_plots(store: Store, by_model: Mapping[str, Sequence[StoredRun]], dataset: str) -> PlotSet:
    """Trade-offs, curves and learning curves. Each model has an evaluation for each of its seeds and splits."""
    run_ids = [[label, *(run.run_id for run in evaluations)] for label, evaluations in by_model.items()]
    return PlotSet(digest(run_ids, dataset), partial(_model_plots, store, by_model, dataset))


def _model_plots(store: Store, by_model: Mapping[str, Sequence[StoredRun]], dataset: str) -> list[Plot]:
    if len(by_model) > _MAX_MODELS:
        dataset += f", for the first {_MAX_MODELS} rows"
    by_model = dict(list(by_model.items())[:_MAX_MODELS])
    plots = [
        *_trade_off_plots({label: _means(evaluations) for label, evaluations in by_model.items()}),
        *_curve_plots(store, by_model),
        *_learning_plots(store, {label: evaluations[0] for label, evaluations in by_model.items()}),
    ]
    return [plot.on(dataset) for plot in plots]


def _means(evaluations: Sequence[StoredRun]) -> dict[str, float]:
    return {
        name: sum(evaluation.values.get(name, 0) for evaluation in evaluations) / len(evaluations)
        for name in evaluations[0].values
    }


def _trade_off_plots(means_by_model: Mapping[str, Mapping[str, float]]) -> list[Plot]:
    """nDCG against training time, novelty and coverage, with a point for each model."""
    ndcg_labels = [label for means in means_by_model.values() for label in means if label.startswith("ndcg@")]
    if not ndcg_labels or len(means_by_model) < 2:
        return []
    accuracy = ndcg_labels[0]
    k = accuracy.partition("@")[2]
    plots = []
    against = {"time": "time/train_seconds", "novelty": f"novelty@{k}", "coverage": f"catalog_coverage@{k}"}
    for name, label in against.items():
        is_time = name == "time"
        series = {}
        for model, means in means_by_model.items():
            if label in means and accuracy in means:
                x = max(means[label], 1e-3) if is_time else means[label]  # a log scale has no 0
                series[model] = [(x, means[accuracy])]
        x_label = "training time (s)" if is_time else printed_name(label)
        title = f"Accuracy against {name}"
        plots += series_plot(f"accuracy-{name}", title, series, x_label, printed_name(accuracy), log_x=is_time)
    return plots


def _mean_curve(store: Store, evaluations: Sequence[StoredRun], name: str) -> list[tuple[float, float]]:
    """The mean over seeds and splits, as in the tables, at the steps that all of them have."""
    curves = [dict(store.history(run, name)) if name in run.values else {} for run in evaluations]
    steps = [step for step in curves[0] if all(step in curve for curve in curves)]
    return [(step, fmean(curve[step] for curve in curves)) for step in steps]


def _cutoff_plots(store: Store, by_model: Mapping[str, Sequence[StoredRun]]) -> list[Plot]:
    """Metrics against k. A single model's metrics share a plot."""
    if len(by_model) == 1:
        (evaluations,) = by_model.values()
        series = {
            printed_name(metric): _mean_curve(store, evaluations, f"curve/{metric}_by_k")
            for metric in ("ndcg", "recall", "precision")
        }
        return series_plot("metrics-by-k", "Metrics against k", series, "k", "", log_x=True)
    plots = []
    for metric in ("ndcg", "recall"):
        series = {label: _mean_curve(store, runs, f"curve/{metric}_by_k") for label, runs in by_model.items()}
        name = printed_name(metric)
        plots += series_plot(f"{metric}-by-k", f"{name} against k", series, "k", name, log_x=True)
    return plots


def _curve_plots(store: Store, by_model: Mapping[str, Sequence[StoredRun]]) -> list[Plot]:
    """Metrics against k, and ROC curves."""
    plots = _cutoff_plots(store, by_model)
    titles = {"auc": "ROC curve over the candidates", "rating_auc": "ROC curve of liked against disliked"}
    for metric, title in titles.items():
        series = {}
        for label, evaluations in by_model.items():
            curve = _mean_curve(store, evaluations, f"curve/roc_of_{metric}")
            series[label] = [(per_cent / 100, rate) for per_cent, rate in curve]
        plots += series_plot(f"roc-{metric}", title, series, "false positive rate", "true positive rate")
    return plots


def _learning_plots(store: Store, evaluations: Mapping[str, StoredRun]) -> list[Plot]:
    """Each model's values have their own scale, so each has its own plot. Validation scores share one."""
    fit_run_ids = {label: run.tags["fit_run_id"] for label, run in evaluations.items() if "fit_run_id" in run.tags}
    plots = []
    validation = {}
    for label, fit in store.remaining(fit_run_ids).items():
        for name in fit.section("epoch"):
            # MLflow's database holds an infinite value as the largest float.
            points = [(step, value) for step, value in store.history(fit, f"epoch/{name}") if abs(value) < 1e300]
            if name == "validation":
                validation[label] = points
            elif len(points) > 1:
                title = f"Learning curve of {label}, seed {fit.tags['seed']},"
                plots += series_plot("learning", title, {label: points}, "epoch", name.replace("_", " "))
    shared = series_plot("validation", "Validation by epoch, first seed,", validation, "epoch", "validation score")
    return [*shared, *plots[:_MAX_LEARNING_PLOTS]]


def attach_run_plots(store: Store, evaluations: Iterable[StoredRun]) -> None:
    """Store each evaluation's curves as images too, for MLflow's UI."""
    for run in evaluations:
        if "plots" not in run.tags and store.can_attach(run):
            plots = [plot.on(run.tags["dataset"]) for plot in _curve_plots(store, {run.name: [run]})]
            store.attach(run.run_id, {f"{plot.name}.png": as_image(plot, "png") for plot in plots})
            store.set_tag(run.run_id, "plots", str(len(plots)))
