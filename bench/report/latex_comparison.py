"""A whole comparison as the one table of results that a paper prints."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from bench.metrics.registry import usual_label
from bench.report.comparison_view import BLIND_NOTE, DatasetView, dataset_views, marked_name
from bench.report.grid import figure
from bench.report.latex import latex_text
from bench.report.names import printed_name, shown_names
from bench.studies.comparison import Comparison
from bench.support.spec import CountOrZero, Names, Spec


def _label(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9:._-]+", text):
        raise ValueError("should have only letters, digits and the signs :._-")
    return text


def _usual_metrics(labels: list[str]) -> list[str]:
    """The first, and one of another name: recall if there is one, and at the same cut-off if there is one."""
    first_name, _, first_cutoff = labels[0].partition("@")
    others = [label for label in labels if label.partition("@")[0] != first_name]
    others.sort(key=lambda label: (not label.startswith("recall@"), not label.endswith(f"@{first_cutoff}")))
    return [labels[0], *(others or labels[1:])[:1]]


class LatexOptions(Spec):
    """How a comparison's table is set. conf/report.yaml explains each key."""

    metrics: Names | None = None
    digits: Annotated[CountOrZero, Field(le=12)] = 4
    label: Annotated[str, AfterValidator(_label)] | None = None
    deviation: bool = True
    improvement: bool = True
    model: str | None = None

    def metrics_of(self, comparison: Comparison) -> list[str]:
        known = comparison.metrics
        return [name if name in known else usual_label(name) for name in self.metrics or _usual_metrics(known)]

    def model_in(self, comparison: Comparison) -> str | None:
        """The label of the row that `model` names, if the comparison has it."""
        names = shown_names(dict.fromkeys(model.algorithm for model in comparison.algorithms))
        return next((label for label, name in names.items() if self.model in (label, name)), None)

    def fit(self, comparison: Comparison) -> bool:
        """Whether the comparison has the metrics and the model that these options name."""
        if not comparison.metrics or (self.model and not self.model_in(comparison)):
            return False
        return set(self.metrics_of(comparison)) <= set(comparison.metrics)


def _caption(comparison: Comparison, views: list[DatasetView], metrics: list[str], options: LatexOptions) -> str:
    if len({view.protocol for view in views}) == 1:
        protocols = [views[0].protocol]
    else:
        protocols = [f"{view.dataset}: {view.protocol}" for view in views]
    sentences = [f"{protocol}." for protocol in protocols if protocol]
    shown = [estimate for estimate in comparison.results if estimate.metric in metrics]
    seeds = max(model.seeds for model in comparison.algorithms)
    if seeds > 1:
        sentences.append(f"Means over up to {seeds} seeds.")
    if options.deviation and any(estimate.deviation is not None for estimate in shown):
        sentences.append("After a mean stands the standard deviation of its runs, if it has several.")
    sentences += [views[0].marks_note, "The runner-up is underlined."]
    if any(model.blind for model in comparison.algorithms):
        sentences.append(BLIND_NOTE)
    if any(estimate.full_ranking is not None for estimate in shown):
        sentences.append("In brackets: the same fits among all items.")
        sentences += [f"{view.dataset}: {note}" for view in views for note in view.reversals(metrics)]
    return " ".join(sentences)


def _mean(view: DatasetView, label: str, metric: str, options: LatexOptions) -> str:
    estimate = view.estimate(label, metric)
    if estimate is None:
        return "-"
    text, cell = figure(estimate.mean, options.digits), view.cell(label, metric)
    if cell.strong:
        text = f"\\textbf{{{text}}}"
    elif estimate.mean == view.ranked(metric)[1].mean:
        text = f"\\underline{{{text}}}"
    if options.deviation and estimate.deviation is not None:
        text += f" $\\pm$ {figure(estimate.deviation, options.digits)}"
    if estimate.full_ranking is not None:
        text += f" ({figure(estimate.full_ranking, options.digits)})"
    return f"{text}\\textsuperscript{{{cell.marks}}}" if cell.marks else text


def _improvement(view: DatasetView, metric: str, label: str | None) -> str:
    """Of that model, or else of the best, over the best of the others. It is positive if the model is better."""
    ranked = view.ranked(metric)
    model = next((row for row in ranked if label in (None, row.algorithm)), None)
    rival = next((row for row in ranked if row is not model), None)
    if model is None or rival is None or rival.mean == 0:
        return "-"
    gain = model.mean - rival.mean if view.rows.higher_is_better[metric] else rival.mean - model.mean
    return f"${100 * gain / abs(rival.mean):+.1f}\\%$"


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def comparison_table(comparison: Comparison, options: LatexOptions, run_id: str) -> str:
    """With its data sets side by side. The options must `fit` it."""
    metrics, views = options.metrics_of(comparison), dataset_views(comparison)
    columns, width = [(view, metric) for view in views for metric in metrics], len(metrics)
    rows = []
    for label, letter in views[0].letters.items():
        name = latex_text(f"({letter}) {marked_name(views, label)}")
        rows.append(_line([name, *(_mean(view, label, metric, options) for view, metric in columns)]))
    if options.improvement and len(rows) > 1:
        model = options.model_in(comparison)
        name = f"Improvement of {views[0].names[model]}" if model else "Improvement of best over runner-up"
        rows += ["\\midrule", _line([latex_text(name), *(_improvement(*column, model) for column in columns)])]
    spans = [f"\\multicolumn{{{width}}}{{c}}{{{latex_text(view.dataset)}}}" for view in views]
    rules = [f"\\cmidrule(lr){{{2 + width * number}-{1 + width * (number + 1)}}}" for number in range(len(views))]
    lines = [
        "% Needs \\usepackage{booktabs}",
        "\\begin{table}\\centering",
        f"\\caption{{{latex_text(_caption(comparison, views, metrics, options))}}}",
        f"\\label{{{options.label or f'tab:comparison-{run_id[:8]}'}}}",
        f"\\begin{{tabular}}{{l{'l' * len(columns)}}}",
        "\\toprule",
        _line(["", *spans]),
        " ".join(rules),
        _line(["Model", *(latex_text(printed_name(metric)) for _, metric in columns)]),
        "\\midrule",
        *rows,
        "\\bottomrule",
        "\\end{tabular}",
        "\\end{table}",
    ]
    return "\n".join(lines) + "\n"
