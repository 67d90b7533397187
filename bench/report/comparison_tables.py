"""A comparison as tables: means with marks, paired tests, breakdowns and budgets."""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

from bench.plugins.algorithm import short_label
from bench.report.grid import Entry, Grid, as_markdown, figure, interval, p_value
from bench.report.names import shown_names
from bench.running.tuning import settings_text

Row = dict[str, Any]
BLIND_NOTE = "A blind model does not see the rows after its training rows."
_METRICS_IN_A_TABLE = 4
_OF_THE_DATA = ("users", "cold_users", "cold_items")
_OF_THE_PREDICTIONS = ("predicted_rows", "rows_without_prediction")


def _where(rows: list[Row], **values: Any) -> list[Row]:
    return [row for row in rows if all(row[name] == value for name, value in values.items())]


def _letter(number: int) -> str:
    return ascii_lowercase[number % 26] + (str(number // 26) if number >= 26 else "")


class Standings:
    """A comparison on one data set. A model has the same letter on every data set."""

    def __init__(self, comparison: Row, dataset: str) -> None:
        self.comparison, self.dataset = comparison, dataset
        self.entrants, self.results, self.tests = (self.rows(name) for name in ("algorithms", "results", "tests"))
        labels = dict.fromkeys(row["algorithm"] for row in comparison["algorithms"])
        self.letters = {label: _letter(number) for number, label in enumerate(labels)}
        self.names = shown_names(labels)
        self.metrics = list(dict.fromkeys(row["metric"] for row in self.results))
        self.protocol = comparison.get("protocols", {}).get(dataset, "")
        self.sampled = comparison.get("sampled", {}).get(dataset)

    def rows(self, name: str) -> list[Row]:
        return _where(self.comparison.get(name, []), dataset=self.dataset)

    @property
    def where(self) -> str:
        return self.dataset + (f", among {self.sampled}" if self.sampled else "")

    def marked_name(self, label: str) -> str:
        entrant = next(iter(_where(self.entrants, algorithm=label)), {})
        is_untuned = any(own.get("budget") for own in self.entrants) and not entrant.get("budget")
        return self.names[label] + " (untuned)" * is_untuned + " (blind)" * entrant.get("blind", False)

    def reversals(self, metrics: Sequence[str]) -> list[str]:
        return [
            f"The two orders differ on {row['metric']}: sampled candidates put {self.names[row['sampled']]} ahead of "
            f"{self.names[row['full_ranking']]}, and the full ranking reverses that."
            for row in self.rows("reversals")
            if row["metric"] in metrics
        ]

    def result(self, label: str, metric: str) -> Row | None:
        return next(iter(_where(self.results, algorithm=label, metric=metric)), None)

    def ranked(self, metric: str) -> list[Row]:
        higher = self.comparison["higher_is_better"][metric]
        return sorted(_where(self.results, metric=metric), key=lambda row: row["mean"], reverse=higher)

    def entry(self, label: str, metric: str) -> Entry:
        if (own := self.result(label, metric)) is None:
            return Entry("-")
        won = _where(self.tests, metric=metric, better=label)
        marks = "".join(sorted(self.letters[test["a"] if test["b"] == label else test["b"]] for test in won))
        text = f"{figure(own['mean'])} {interval(own['low'], own['high'])}".strip()
        return Entry(text, marks, strong=own["mean"] == self.ranked(metric)[0]["mean"])

    @property
    def marks_note(self) -> str:
        reference = self.comparison["reference"]
        return (
            "Bold is the best mean of its column, significant or not. Letters after a value name the rows that it "
            f"beats at p < {self.comparison['alpha']:g}, after Holm's correction in the column."
            + (f" Only tests against {self.names.get(reference, reference)} were made." if reference else "")
        )

    @property
    def verdict(self) -> str:
        """Who is ahead on the first metric, how surely, and whose noise between seeds that leaves out."""
        sentences = [self._leader]
        for entrant in self.entrants:
            name, tried, distinct = self.names[entrant["algorithm"]], entrant.get("seeds_tried"), entrant["seeds"]
            if entrant["counts"].get("lists_of_held_out_items_only"):
                sentences.append(f"{name} lists only held-out items, so any scores would put those at the top.")
            if tried == 1:
                sentences.append(f"{name} rests on one fit, so the noise of its training is not counted.")
            elif tried and distinct == 1:
                sentences.append(
                    f"{name} gave the same fit under all {tried} seeds, so it counts as one fit. "
                    "If it seeds itself, the noise of its training is not counted."
                )
            elif tried and distinct < tried:
                sentences.append(f"{name} gave only {distinct} different fits under {tried} seeds. Each counts once.")
        return " ".join(sentences)

    @property
    def _leader(self) -> str:
        metric = self.metrics[0]
        (best, *others), on = [row["algorithm"] for row in self.ranked(metric)], f"on {metric} on {self.where}"
        tests = {
            test["a"] if test["b"] == best else test["b"]: test
            for test in _where(self.tests, metric=metric)
            if best in (test["a"], test["b"])
        }
        if not tests:
            return f"{self.names[best]} has the best mean {on}, and was tested against no other."
        if close := [label for label in others if label in tests and tests[label]["better"] != best]:
            p = p_value(tests[close[0]]["p_adjusted"])
            return (
                f"Nobody is clearly ahead {on}: {self.names[best]} has the best mean, but not surely above "
                f"{self.names[close[0]]} (corrected p {_is(p)})."
            )
        p = p_value(max(test["p_adjusted"] for test in tests.values()))
        rivals = "every other" if len(tests) == len(others) > 1 else " and ".join(self.names[label] for label in tests)
        return (
            f"{self.names[best]} is ahead of {rivals} {on} (corrected p "
            f"{_is(p) if len(tests) == 1 or p[0] == '<' else f'<= {p}'})."
        )


def _is(p: str) -> str:
    return p if p.startswith("<") else f"= {p}"


def _means(own: Standings, metrics: Sequence[str], explain: bool) -> Grid:
    rows: list[list[str | Entry]] = [
        [own.letters[label], own.marked_name(label), *(own.entry(label, metric) for metric in metrics)]
        for label in (entrant["algorithm"] for entrant in own.entrants)
    ]
    sources = [name for name in ("seeds", "splits") if any(entrant.get(name, 1) > 1 for entrant in own.entrants)]
    notes = [
        *([f"{own.protocol}."] if own.protocol else []),
        f"Means with {1 - own.comparison['alpha']:.0%} intervals, which cover the sampling of users"
        + (f" and the noise between {' and '.join(sources)}." if sources else " only, as each row is a single run.")
        + " A value that never varied has none.",
        own.marks_note,
    ]
    if any(entrant.get("blind") for entrant in own.entrants):
        notes.append(BLIND_NOTE)
    title = f"Means on {own.where}" + ("" if explain else f": {', '.join(metrics)}")
    return Grid(title, ["", "algorithm", *metrics], rows, notes if explain else [], labels=2)


def _full_ranking(own: Standings, metrics: Sequence[str]) -> Grid:
    values = {(row["algorithm"], row["metric"]): row.get("full_ranking") for row in own.results}
    metrics = [metric for metric in metrics if any(values.get((label, metric)) is not None for label in own.letters)]
    labels = [entrant["algorithm"] for entrant in own.entrants] if metrics else []
    rows = [[own.names[label], *(figure(values.get((label, metric))) for metric in metrics)] for label in labels]
    notes = own.reversals(metrics)
    title = f"The same fits on {own.dataset}, among all items"
    return Grid(title, ["algorithm", *metrics], rows, notes or ["Both rankings put the models in one order."])


def _tests(own: Standings, metric: str) -> Grid:
    header = ["first", "second", "difference", "interval", "p", "Holm's p", "effect size", "win/tie/loss"]
    rows = [
        [
            *(
                own.names[test["a"]],
                own.names[test["b"]],
                figure(test["difference"]),
                interval(test["low"], test["high"]),
            ),
            *(p_value(test["p"]), p_value(test["p_adjusted"]), figure(test["effect_size"], 2)),
            f"{test['wins']}/{test['ties']}/{test['losses']}",
        ]
        for test in _where(own.tests, metric=metric)
    ]
    return Grid(f"Paired tests of {metric} on {own.where}", header, rows, labels=2)


def _breakdowns(own: Standings) -> Grid:
    found = own.rows("breakdowns")
    groups = list(dict.fromkeys((row["metric"], row["group"]) for row in found))
    means = {(row["algorithm"], row["metric"], row["group"]): row["mean"] for row in found}
    labels = dict.fromkeys(row["algorithm"] for row in found)
    rows = [[own.names[label], *(figure(means.get((label, *group))) for group in groups)] for label in labels]
    header = ["algorithm", *(f"{metric}, {group}" for metric, group in groups)]
    return Grid(f"By user activity and item popularity on {own.where}", header, rows)


def _gaps_in_lists(entrant: dict[str, Any]) -> str | None:
    """Those beyond the cold users, whom no model serves."""
    counts = entrant["counts"]
    usual = {"users_without_list": counts.get("cold_users", 0), "short_lists": 0, "lists_short_for_r_precision": 0}
    gaps = [f"{name.replace('_', ' ')} {counts[name]:,}" for name in usual if counts.get(name, 0) > usual[name]]
    return f"{entrant['algorithm']}: {', '.join(gaps)}." if gaps else None


def _entrants(own: Standings) -> Grid:
    entrants = own.entrants
    if "settings" not in entrants[0]:
        names = list(dict.fromkeys(name for entrant in entrants for name in entrant["counts"]))
        rows = [
            [entrant["algorithm"], *(str(entrant["counts"].get(name, "-")) for name in names)] for entrant in entrants
        ]
        return Grid("Counts", ["algorithm", *(name.replace("_", " ") for name in names)], rows)
    rows = [
        [
            own.names[entrant["algorithm"]],
            settings_text(entrant["settings"]) + " (on the first split)" * ("settings_by_split" in entrant),
            f"{entrant['budget']} ({entrant['pruned']} pruned)" if entrant.get("pruned") else str(entrant["budget"]),
            str(entrant["seeds"]),
            str(entrant["counts"].get("tied_lists", "-")),
            *(figure(entrant["costs"]["train_seconds"], 2), figure(entrant["costs"]["recommend_seconds"], 2)),
        ]
        for entrant in entrants
    ]
    counts = ", ".join(
        f"{name.replace('_', ' ')} {entrants[0]['counts'][name]:,}"
        for name in _OF_THE_DATA
        if entrants[0]["counts"].get(name)
    )
    predicting: Row = next((entrant["counts"] for entrant in entrants if "predicted_rows" in entrant["counts"]), {})
    counts += "".join(f", {name.replace('_', ' ')} {predicting[name]:,}" for name in _OF_THE_PREDICTIONS if predicting)
    header = ["algorithm", "settings", "tuning trials", "seeds", "tied lists", "train (s)", "recommend (s)"]
    notes = [f"Test part: {counts}.", *filter(None, map(_gaps_in_lists, entrants))]
    return Grid(f"Settings and budgets on {own.dataset}", header, rows, notes, labels=2)


def all_standings(comparison: Row) -> list[Standings]:
    return [
        Standings(comparison, dataset) for dataset in dict.fromkeys(row["dataset"] for row in comparison["results"])
    ]


def opening(comparison: Row) -> list[str]:
    """A sentence for each data set, and one for each model that is absent."""
    absent = [f"{short_label(row['algorithm'])} takes no part: {row['error']}" for row in comparison.get("failed", [])]
    return [
        *(own.verdict for own in all_standings(comparison)),
        *(absent or comparison["errors"]),
        *comparison.get("deleted", []),
    ]


def comparison_grids(comparison: Row, whole: bool) -> list[Grid]:
    """Unless `whole`, only the first few metrics' means, and the first metric's tests at each k."""
    grids = []
    for own in all_standings(comparison):
        pages = [
            own.metrics[first : first + _METRICS_IN_A_TABLE]
            for first in range(0, len(own.metrics), _METRICS_IN_A_TABLE)
        ]
        means = [_means(own, page, page is pages[0]) for page in pages[: None if whole else 1]]
        tested = [metric for metric in own.metrics if metric.partition("@")[0] == own.metrics[0].partition("@")[0]]
        if len(means) < len(pages):
            means[0].notes.append(
                f"{len(own.metrics) - len(pages[0])} more metrics are in results.csv and in the report."
            )
        if len(tested) < len(own.metrics):
            means[0].notes.append(f"Tests are shown for {', '.join(tested)}. Those of every metric are in tests.csv.")
        grids += means
        grids += [_full_ranking(own, own.metrics if whole else pages[0]), *(_tests(own, metric) for metric in tested)]
        grids += [_breakdowns(own), _entrants(own)]
    return [grid for grid in grids if grid.rows]


def comparison_text(comparison: Row, whole: bool) -> str:
    return as_markdown(Grid("Result", [], [], opening(comparison)), *comparison_grids(comparison, whole))
