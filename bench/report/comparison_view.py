"""A comparison on one data set, with the names, letters and sentences in which it is shown."""

from collections.abc import Callable, Sequence
from string import ascii_lowercase
from typing import NamedTuple

from bench.report.grid import GridCell, figure, interval, p_is
from bench.report.names import shown_names
from bench.studies.comparison import ComparedModel, Comparison, Estimate, PairedTest

BLIND_NOTE = "A blind model does not see the rows after its training rows."


class Links(NamedTuple):
    """On the page: the address of a model's runs, and a metric's label with a link to its formula."""

    to_runs: Callable[[ComparedModel], str]
    heading: Callable[[str], GridCell]


def _letter(number: int) -> str:
    """a to z, and then a1, b1 and so on."""
    round_, place = divmod(number, len(ascii_lowercase))
    return ascii_lowercase[place] + (str(round_) if round_ else "")


def _rival(test: PairedTest, label: str) -> str:
    return test.a if test.b == label else test.b


class DatasetView:
    """`rows` are the comparison's on this data set. A model has the same letter and name on every data set."""

    def __init__(self, comparison: Comparison, dataset: str, links: Links | None = None) -> None:
        self.rows, self.dataset, self._links = comparison.on(dataset), dataset, links
        labels = list(dict.fromkeys(model.algorithm for model in comparison.algorithms))
        self.letters = {label: _letter(number) for number, label in enumerate(labels)}
        self.names = shown_names(labels)
        self.metrics = self.rows.metrics
        self.protocol = comparison.protocols.get(dataset, "")
        self._sampled = comparison.sampled.get(dataset)

    @property
    def where(self) -> str:
        """The data set, and its candidates if they were sampled."""
        return f"{self.dataset}, among {self._sampled}" if self._sampled else self.dataset

    def marks(self, label: str) -> list[str]:
        """The handicaps that the model has on this data set."""
        model = next(model for model in self.rows.algorithms if model.algorithm == label)
        is_untuned = any(other.budget for other in self.rows.algorithms) and not (model.budget or model.settings_from)
        return [mark for mark, holds in (("untuned", is_untuned), ("blind", model.blind)) if holds]

    def estimate(self, label: str, metric: str) -> Estimate | None:
        return next((row for row in self.rows.results if (row.algorithm, row.metric) == (label, metric)), None)

    def ranked(self, metric: str) -> list[Estimate]:
        """The best first."""
        estimates = [row for row in self.rows.results if row.metric == metric]
        return sorted(estimates, key=lambda row: row.mean, reverse=self.rows.higher_is_better[metric])

    def tests(self, metric: str) -> list[PairedTest]:
        return [test for test in self.rows.tests if test.metric == metric]

    def cell(self, label: str, metric: str) -> GridCell:
        """The mean and its interval, with the letters of the models that it beats."""
        estimate = self.estimate(label, metric)
        if estimate is None:
            return GridCell("-")
        beaten = sorted(self.letters[_rival(test, label)] for test in self.tests(metric) if test.better == label)
        text = f"{figure(estimate.mean)} {interval(estimate.low, estimate.high)}".strip()
        model = next(model for model in self.rows.algorithms if model.algorithm == label)
        link = self._links.to_runs(model) if self._links else None
        return GridCell(text, "".join(beaten), strong=estimate.mean == self.ranked(metric)[0].mean, link=link)

    def heading(self, metric: str) -> GridCell:
        return self._links.heading(metric) if self._links else GridCell(metric)

    def reversals(self, metrics: Sequence[str]) -> list[str]:
        return [
            f"The two orders differ on {row.metric}: sampled candidates put {self.names[row.sampled]} ahead of "
            f"{self.names[row.full_ranking]}, and the full ranking reverses that."
            for row in self.rows.reversals
            if row.metric in metrics
        ]

    @property
    def marks_note(self) -> str:
        note = (
            "Bold is the best mean of its column, significant or not. Letters after a value name the rows that it "
            f"beats at p < {self.rows.alpha:g}, after Holm's correction in the column."
        )
        if reference := self.rows.reference:
            note += f" Only tests against {self.names.get(reference, reference)} were made."
        return note

    @property
    def verdict(self) -> str:
        """Who is ahead on the first metric, how surely, and what that leaves out."""
        caveats = [caveat for model in self.rows.algorithms for caveat in self._caveats(model)]
        return " ".join([self._leader(), *self._whether_it_holds(), *caveats])

    def _whether_it_holds(self) -> list[str]:
        return [
            f"{self.names[leader.algorithm]} has the best value in "
            + (f"each of the {leader.windows}" if leader.holds else f"only {leader.windows_ahead} of {leader.windows}")
            + " windows."
            for leader in self.rows.leaders
            if leader.metric == self.metrics[0]
        ]

    def _leader(self) -> str:
        metric = self.metrics[0]
        best, *others = [estimate.algorithm for estimate in self.ranked(metric)]
        name, place = self.names[best], f"on {metric} on {self.where}"
        test_against = {_rival(test, best): test for test in self.tests(metric) if best in (test.a, test.b)}
        if not test_against:
            return f"{name} has the best mean {place}, and was tested against no other."
        for label in others:
            if label in test_against and test_against[label].better != best:
                return (
                    f"Nobody is clearly ahead {place}: {name} has the best mean, but not surely above "
                    f"{self.names[label]} (corrected {p_is(test_against[label].p_adjusted)})."
                )
        highest_p = max(test.p_adjusted or 0 for test in test_against.values())
        rivals = " and ".join(self.names[label] for label in test_against)
        if len(test_against) == len(others) > 1:
            rivals = "every other"
        relation = "=" if len(test_against) == 1 else "<="
        return f"{name} is ahead of {rivals} {place} (corrected {p_is(highest_p, relation)})."

    def _caveats(self, model: ComparedModel) -> list[str]:
        name, tried, caveats = self.names[model.algorithm], model.seeds_tried, []
        if model.counts.get("lists_of_held_out_items_only"):
            caveats.append(f"{name} lists only held-out items, so any scores would put those at the top.")
        if tried == 1:
            caveats.append(f"{name} rests on one fit, so the noise of its training is not counted.")
        elif tried and model.seeds == 1:
            caveats.append(
                f"{name} gave the same fit under all {tried} seeds, so it counts as one fit. "
                "If it seeds itself, the noise of its training is not counted."
            )
        elif tried and model.seeds < tried:
            caveats.append(f"{name} gave only {model.seeds} different fits under {tried} seeds. Each counts once.")
        return caveats


def marked_name(views: Sequence[DatasetView], label: str) -> str:
    """With its handicaps. One that it has on only some of these data sets names them."""
    name = views[0].names[label]
    its_views = [view for view in views if any(model.algorithm == label for model in view.rows.algorithms)]
    for mark in dict.fromkeys(mark for view in its_views for mark in view.marks(label)):
        datasets = [view.dataset for view in its_views if mark in view.marks(label)]
        name += f" ({mark})" if len(datasets) == len(its_views) else f" ({mark} on {', '.join(datasets)})"
    return name


def dataset_views(comparison: Comparison, links: Links | None = None) -> list[DatasetView]:
    return [DatasetView(comparison, dataset, links) for dataset in comparison.datasets]
