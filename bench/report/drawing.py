"""Drawing lines and intervals. Series differ in marker and dash as well as colour, so they read without it."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from textwrap import fill
from typing import Any, NamedTuple

from bench.support.digest import digest

# The points (x, y) of each line, by its label.
Series = Mapping[str, Sequence[tuple[float, float]]]
# A label, a value, and the ends of its interval if it has one.
IntervalRow = tuple[str, float, float | None, float | None]
# For each line by its label: at each category a value, and the ends of its interval if it has one.
Estimates = Mapping[str, Sequence[tuple[float, float | None, float | None]]]

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#b8860b", "#56b4e9")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "osD^vPX*<>hp"
_STYLE = {
    "font.size": 9,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "recsys-bench",
    "text.parse_math": False,  # a $ in a user's label is a dollar sign
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}
_MAX_LABEL = 90
_LABEL_WIDTH = 30
_MOST_TICKS = 8


@dataclass(frozen=True)
class Plot:
    """Nothing is drawn until an image is asked for.

    Attributes:
        name: safe in a file's name.
        draw: takes matplotlib's axes. Its other arguments are all the plot's data.
        height: in inches.
    """

    name: str
    title: str
    draw: partial[None]
    height: float = 3.2

    @property
    def digest(self) -> str:
        """Changes whenever the image would."""
        return digest(self.title, self.height, self.draw.func.__name__, repr(self.draw.args), _STYLE)

    def on(self, dataset: str) -> "Plot":
        """The same plot, with its data set in the title."""
        return replace(self, title=f"{self.title} on {dataset}")


class PlotSet(NamedTuple):
    """Plots whose data is read from the store only when `make` is called. `key` changes whenever that data does."""

    key: str
    make: Callable[[], list[Plot]]


def as_image(plot: Plot, format: str, titled: bool = True) -> bytes:
    """The content of a png, svg or pdf file. Unless it is `titled`, the title is left to a caption."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    image = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        height = plot.height + 0.3 if titled else plot.height
        figure = Figure(figsize=(5.2, height), dpi=130, layout="constrained")
        axes = figure.add_subplot()
        plot.draw(axes)
        if titled:
            axes.set_title(fill(" ".join(plot.title.split()), 55), fontsize=9)
        figure.savefig(image, format=format)
    return image.getvalue()


def _wrapped(label: str) -> str:
    """On as many lines as it needs. A label that is too long for them loses its middle, since both ends tell."""
    label = "".join(sign if sign.isprintable() else " " for sign in label)
    if len(label) > _MAX_LABEL:
        label = f"{label[: _MAX_LABEL // 2]}...{label[-_MAX_LABEL // 2 :]}"
    return fill(label, _LABEL_WIDTH)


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
    else:
        axes.locator_params(axis="x", nbins=5)  # more labels collide when they have many digits

    axes.figure.legend(
        lines, [_wrapped(label) for label, points in series.items() if points], loc="outside right upper", fontsize=8
    )


def series_plot(name: str, title: str, series: Series, x_label: str, y_label: str, log_x: bool = False) -> list[Plot]:
    """A plot with a line for each series, or none if there is no point to show."""
    if not any(series.values()):
        return []
    return [Plot(name, title, partial(_draw_series, series, x_label, y_label, log_x))]


def _draw_intervals(rows: Sequence[IntervalRow], x_label: str, at_zero: bool, axes: Any) -> None:
    for place, (_, value, low, high) in enumerate(rows):
        if low is not None and high is not None:
            axes.plot([low, high], [place, place], color=_COLOURS[0], marker="|")
        axes.plot(value, place, "o", color=_COLOURS[0], markersize=4)
    axes.set_yticks(range(len(rows)), [_wrapped(row[0]) for row in rows])
    axes.set(xlabel=x_label, ylim=(len(rows) - 0.5, -0.5))
    axes.locator_params(axis="x", nbins=5)
    if at_zero:
        axes.axvline(0, color="black", linewidth=0.8)


def interval_plot(name: str, title: str, rows: Sequence[Any], x_label: str, at_zero: bool = False) -> list[Plot]:
    """A plot with a bar for each `IntervalRow`, or none without rows. `at_zero` draws a line at 0."""
    if not rows:
        return []
    most_lines = max(_wrapped(row[0]).count("\n") + 1 for row in rows)
    height = 0.9 + (0.1 + 0.14 * most_lines) * len(rows)
    return [Plot(name, title, partial(_draw_intervals, rows, x_label, at_zero), height)]


def _draw_categories(categories: Sequence[str], series: Estimates, x_label: str, y_label: str, axes: Any) -> None:
    lines = []
    for number, (estimates, colour, dash, marker) in enumerate(
        zip(series.values(), cycle(_COLOURS), cycle(_DASHES), cycle(_MARKERS))
    ):
        offset = 0.2 * (number - (len(series) - 1) / 2) / len(series)  # so that the intervals do not hide each other
        places = [place + offset for place in range(len(categories))]
        values = [value for value, _, _ in estimates]
        lines += axes.plot(places, values, color=colour, linestyle=dash, marker=marker, markersize=4)
        for place, (_, low, high) in zip(places, estimates, strict=True):
            if low is not None and high is not None:
                axes.plot([place, place], [low, high], color=colour, linewidth=0.8, marker="_")
    step = 1 + (len(categories) - 1) // _MOST_TICKS
    slant = {"rotation": 30, "ha": "right"} if sum(map(len, categories[::step])) > _LABEL_WIDTH else {}
    axes.set_xticks(range(0, len(categories), step), map(_wrapped, categories[::step]), **slant)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.figure.legend(lines, map(_wrapped, series), loc="outside right upper", fontsize=8)


def category_plot(
    name: str, title: str, categories: Sequence[str], series: Estimates, x_label: str, y_label: str
) -> Plot:
    """A line for each series through evenly spaced categories, such as dates, with an interval at each."""
    return Plot(name, title, partial(_draw_categories, categories, series, x_label, y_label))
