"""A comparison as tables: means with marks, paired tests, breakdowns and budgets."""

from collections.abc import Sequence

from bench.report.backtest_tables import window_grids
from bench.report.comparison_view import BLIND_NOTE, DatasetView, Links, dataset_views, marked_name
from bench.report.gate_sentences import gate_sentences
from bench.report.grid import Grid, GridCell, as_markdown, figure, interval, p_value
from bench.report.segment_tables import segment_grids
from bench.studies.comparison import ComparedModel, Comparison
from bench.studies.trials import settings_text
from bench.support.labels import short_label

_METRICS_IN_A_TABLE = 4


def _in_words(counts: dict[str, int], names: Sequence[str]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {counts[name]:,}" for name in names)


def _notes_on_means(view: DatasetView) -> list[str]:
    models, noises = view.rows.algorithms, []
    if any(model.seeds > 1 for model in models):
        noises.append("seeds")
    if any(model.splits > 1 for model in models):
        noises.append("windows" if view.rows.windows else "splits")
    covered = f"and the noise between {' and '.join(noises)}" if noises else "only, as each row is a single run"
    notes = [f"{view.protocol}."] if view.protocol else []
    notes.append(
        f"Means with {1 - view.rows.alpha:.0%} intervals, which cover the sampling of users {covered}. "
        "A value that never varied has none."
    )
    if any(model.budget for model in models):
        notes.append("Trials were judged on rows set aside for tuning, and never on the test part.")
    notes.append(view.marks_note)
    if any(model.blind for model in models):
        notes.append(BLIND_NOTE)
    return notes


def _means(view: DatasetView, metrics: Sequence[str], is_first: bool) -> Grid:
    labels = [model.algorithm for model in view.rows.algorithms]
    rows: list[list[str | GridCell]] = [
        [view.letters[label], marked_name([view], label), *(view.cell(label, metric) for metric in metrics)]
        for label in labels
    ]
    title = f"Means on {view.where}" if is_first else f"Means on {view.where}: {', '.join(metrics)}"
    return Grid(
        title, ["", "algorithm", *map(view.heading, metrics)], rows, _notes_on_means(view) if is_first else [], labels=2
    )


def _full_ranking(view: DatasetView, metrics: Sequence[str]) -> Grid:
    values = {
        (row.algorithm, row.metric): row.full_ranking for row in view.rows.results if row.full_ranking is not None
    }
    metrics = [metric for metric in metrics if any(metric == known for _, known in values)]
    labels = [model.algorithm for model in view.rows.algorithms] if metrics else []
    rows = [[view.names[label], *(figure(values.get((label, metric))) for metric in metrics)] for label in labels]
    notes = view.reversals(metrics) or ["Both rankings put the models in one order."]
    return Grid(
        f"The same fits on {view.dataset}, among all items", ["algorithm", *map(view.heading, metrics)], rows, notes
    )


def _tests(view: DatasetView, metric: str) -> Grid:
    header = ["first", "second", "difference", "interval", "p", "Holm's p", "effect size", "win/tie/loss"]
    rows = [
        [
            view.names[test.a],
            view.names[test.b],
            figure(test.difference),
            interval(test.low, test.high),
            p_value(test.p),
            p_value(test.p_adjusted),
            figure(test.effect_size, 2),
            f"{test.wins}/{test.ties}/{test.losses}",
        ]
        for test in view.tests(metric)
    ]
    return Grid(f"Paired tests of {metric} on {view.where}", header, rows, labels=2)


def _breakdowns(view: DatasetView) -> Grid:
    means = {(row.algorithm, row.metric, row.group): row.mean for row in view.rows.breakdowns}
    labels = dict.fromkeys(label for label, _, _ in means)
    columns = dict.fromkeys((metric, group) for _, metric, group in means)
    rows = [[view.names[label], *(figure(means.get((label, *column))) for column in columns)] for label in labels]
    header = ["algorithm", *(f"{metric}, {group}" for metric, group in columns)]
    return Grid(f"By user activity and item popularity on {view.where}", header, rows)


def _counts_of_files(view: DatasetView) -> Grid:
    models = view.rows.algorithms
    names = list(dict.fromkeys(name for model in models for name in model.counts))
    rows = [[view.names[model.algorithm], *(str(model.counts.get(name, "-")) for name in names)] for model in models]
    return Grid("Counts", ["algorithm", *(name.replace("_", " ") for name in names)], rows)


def _notes_on_counts(view: DatasetView) -> list[str]:
    models = view.rows.algorithms
    counts = models[0].counts
    test_part = _in_words(
        counts, [name for name in ("users", "cold_users", "cold_items", "unavailable_rows") if counts.get(name)]
    )
    if predicting := next((model for model in models if "predicted_rows" in model.counts), None):
        test_part += ", " + _in_words(predicting.counts, ["predicted_rows", "rows_without_prediction"])
    notes = [f"{'First test part' if models[0].splits > 1 else 'Test part'}: {test_part}."]
    for model in models:
        # Without a fallback a cold user gets no list, so only more users than those are worth a note.
        usual = {
            "users_without_list": model.counts.get("cold_users", 0) - model.counts.get("fallback_users", 0),
            "fallback_users": 0,
            "short_lists": 0,
            "lists_short_for_r_precision": 0,
        }
        if gaps := [name for name in usual if model.counts.get(name, 0) > max(usual[name], 0)]:
            notes.append(f"{view.names[model.algorithm]}: {_in_words(model.counts, gaps)}.")
    return notes


def _budget(view: DatasetView, model: ComparedModel) -> str:
    if model.settings_from:
        return f"those of {view.names.get(model.settings_from, model.settings_from)}"
    return f"{model.budget} ({model.pruned} pruned)" if model.pruned else str(model.budget)


def _settings_and_budgets(view: DatasetView) -> Grid:
    models = view.rows.algorithms
    if models[0].settings is None:
        return _counts_of_files(view)
    header = ["algorithm", "settings", "tuning trials", "seeds", "tied lists", "train (s)", "recommend (s)"]
    rows = [
        [
            view.names[model.algorithm],
            settings_text(model.settings or {}) + (" (on the first split)" if model.settings_by_split else ""),
            _budget(view, model),
            str(model.seeds),
            str(model.counts.get("tied_lists", "-")),
            figure(model.costs["train_seconds"], 2),
            figure(model.costs["recommend_seconds"], 2),
        ]
        for model in models
    ]
    return Grid(f"Settings and budgets on {view.dataset}", header, rows, _notes_on_counts(view), labels=2, names=1)


def _grids(view: DatasetView, whole: bool) -> list[Grid]:
    metrics = view.metrics
    shown = metrics if whole else metrics[:_METRICS_IN_A_TABLE]
    means = [
        _means(view, shown[first : first + _METRICS_IN_A_TABLE], is_first=first == 0)
        for first in range(0, len(shown), _METRICS_IN_A_TABLE)
    ]
    tested = [metric for metric in metrics if metric.partition("@")[0] == metrics[0].partition("@")[0]]
    if len(shown) < len(metrics):
        means[0].notes.append(f"{len(metrics) - len(shown)} more metrics are in results.csv and in the report.")
    if len(tested) < len(metrics):
        means[0].notes.append(f"Tests are shown for {', '.join(tested)}. Those of every metric are in tests.csv.")
    tests = [_tests(view, metric) for metric in tested]
    return [
        *means,
        _full_ranking(view, shown),
        *tests,
        *window_grids(view),
        *segment_grids(view),
        _breakdowns(view),
        _settings_and_budgets(view),
    ]


def comparison_grids(comparison: Comparison, whole: bool, links: Links | None = None) -> list[Grid]:
    """Unless `whole`, only the first few metrics' means. The tests are those of the first metric, at each k."""
    return [grid for view in dataset_views(comparison, links) for grid in _grids(view, whole) if grid.rows]


def verdicts(comparison: Comparison) -> list[str]:
    """A verdict for each data set, a sentence for each model that is absent, and what a gate found."""
    absent = [f"{short_label(failure.algorithm)} takes no part: {failure.error}" for failure in comparison.failed]
    return [
        *(view.verdict for view in dataset_views(comparison)),
        *(absent or comparison.errors),
        *gate_sentences(comparison),
    ]


def comparison_text(comparison: Comparison, whole: bool) -> str:
    """The verdicts and the tables, as Markdown."""
    return as_markdown(Grid("Result", [], [], verdicts(comparison)), *comparison_grids(comparison, whole))
