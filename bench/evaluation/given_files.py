"""Reading and checking the files that `evaluate` is given."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator

from bench.data.given.files import read_given_file, refuse_copied_truth
from bench.data.given.item_lists import one_item_a_row
from bench.data.given.padding import without_padding
from bench.data.given.rows import FileRows, as_interactions, at_rows_of, check_overlap, on_common_ids
from bench.data.given.truth import with_outcomes
from bench.data.interactions import Interactions
from bench.data.propensities import estimated_from_popularity, read_propensities
from bench.data.specs import FileFormat, LabelledSources, OptionalSource, RequiredSource
from bench.evaluation.checks import check_ids, check_threshold
from bench.evaluation.evaluator import Evaluator
from bench.protocols.split import Split
from bench.protocols.weighting import FROM_POPULARITY, is_keyword
from bench.support.errors import InputError
from bench.support.spec import Seed, as_list

_COLUMN_KEYS = ("user", "item", "rating", "outcome", "rank_column", "score_column")


class GivenFileSettings(FileFormat):
    """The files, and how to read them. The keys from `user` to `score_column` name columns.

    Attributes:
        recommendations: each system's lists, by its label.
        predictions: each system's predicted ratings, by its label.
        history: rows that were known when the lists were made, beside those of `train`.
        row_order: the order of a user's rows is their ranking.
        ties: the order among equal scores, if not the convention's. `seed` seeds it.
    """

    truth: RequiredSource
    recommendations: LabelledSources
    predictions: LabelledSources
    train: OptionalSource
    user: str | None
    item: str | None
    rating: str | None
    outcome: str | None
    rank_column: str | None
    score_column: str | None
    history: Annotated[tuple[RequiredSource, ...] | None, BeforeValidator(as_list)]
    row_order: bool
    ties: Literal["id", "seed"] | None
    seed: Seed
    propensities: OptionalSource

    @property
    def predictions_by_system(self) -> dict[str, RequiredSource]:
        """One file of lists and one of predictions are one system's, under the label of the lists."""
        if len(self.recommendations) == len(self.predictions) == 1:
            return dict(zip(self.recommendations, self.predictions.values(), strict=True))
        return self.predictions

    @property
    def labels(self) -> list[str]:
        """Those of the systems."""
        return list(self.recommendations | self.predictions_by_system)


@dataclass(frozen=True, eq=False)
class GivenFiles:
    """Every file's rows, over one set of ids.

    Attributes:
        split: the truth is its test part. Without a file of training rows, its training part is empty.
        lists: by the system's label.
        predictions: by the system's label, a value for each test row. A row that any system lacks is NaN in all.
        counts: of the rows that were left out because their outcome is no.
    """

    truth: FileRows
    split: Split
    lists: dict[str, FileRows]
    predictions: dict[str, np.ndarray]
    counts: dict[str, int]


def read_given_files(settings: GivenFileSettings, evaluator: Evaluator) -> GivenFiles:
    """Read every file. Raises `InputError` unless they fit each other and the evaluator."""
    rows, counts = _read_rows(settings, evaluator)
    (truth,) = rows["truth"]
    lists = dict(zip(settings.recommendations, rows["lists"], strict=True))
    predictions = dict(zip(settings.predictions_by_system, rows["predictions"], strict=True))
    split = _as_split(truth, rows["known"])
    if settings.propensities is not None:
        split = replace(split, test=replace(split.test, propensities=_propensities(settings, split)))
    check_threshold(evaluator, split.test)
    check_ids(evaluator, split.test, settings.ids, "ids")
    for given in (*lists.values(), *predictions.values()):
        check_overlap(given, truth, split.train)
        if settings.score_column is None:
            refuse_copied_truth(given, split.test)
    return GivenFiles(truth, split, lists, _on_common_rows(predictions, truth, split.test), counts)


def _read_rows(settings: GivenFileSettings, evaluator: Evaluator) -> tuple[dict[str, list[FileRows]], dict[str, int]]:
    """The files of each kind, and the counts of rows left out. The `known` ones are train, and then each history."""
    names = {key: getattr(settings, key) for key in _COLUMN_KEYS}
    known_sources = [] if settings.train is None else [settings.train, *(settings.history or ())]
    truth = read_given_file("truth", settings.truth, settings, names)
    known = [read_given_file("train", source, settings, names) for source in known_sources]
    lists = [
        read_given_file("recommendations", source, settings, names, settings.row_order)
        for source in settings.recommendations.values()
    ]
    predictions = [read_given_file("predictions", source, settings, names) for source in settings.predictions.values()]

    truth, *known = one_item_a_row([truth, *known], others=[*lists, *predictions])
    catalog_items = () if evaluator.catalog is None else evaluator.catalog.index
    lists = [without_padding(table, [truth, *known], catalog_items) for table in lists]
    truth, known, counts = with_outcomes(truth, known, settings.outcome, settings.rating, bool(predictions))
    if not any(metric.code and "train" in metric.needs for metric in evaluator.metrics):
        known = [table.without("rating") for table in known]  # only a metric of the user's own reads them

    tables = {"truth": [truth], "known": known, "lists": lists, "predictions": predictions}
    indexed = iter(on_common_ids([truth, *known, *lists, *predictions]))
    return {kind: list(islice(indexed, len(of_kind))) for kind, of_kind in tables.items()}, counts


def _as_split(truth: FileRows, known: list[FileRows]) -> Split:
    test = as_interactions(truth)
    no_rows = test.take(np.arange(0))
    if not known:
        return Split(no_rows, test)
    train, *histories = [as_interactions(rows) for rows in known]
    history = no_rows.followed_by(*histories)
    if not history:
        return Split(train, test)
    return Split(train, test, history=history, by_history=True)


def _propensities(settings: GivenFileSettings, split: Split) -> np.ndarray:
    """For each test row."""
    if not is_keyword(settings.propensities):
        format = FileFormat(ids=settings.ids, encoding=settings.encoding, quotes=settings.quotes)
        return read_propensities(settings.propensities, format, split.test, settings.user, settings.item).of(split.test)
    if settings.propensities != FROM_POPULARITY or not split.train:
        raise InputError("Give propensities=FILE, or propensities=popularity with train=FILE.")
    return estimated_from_popularity(split.test, split.train, len(split.test))


def _on_common_rows(predictions: dict[str, FileRows], truth: FileRows, test: Interactions) -> dict[str, np.ndarray]:
    """Each file's prediction for each test row. A row that any file lacks is NaN in all, so that they compare."""
    values = {label: at_rows_of(test, rows, rows.table.numbers("score")) for label, rows in predictions.items()}
    is_lacking = np.zeros(len(test), dtype=bool)
    for label, predicted in values.items():
        if np.isnan(predicted).all():
            raise InputError(f"{predictions[label].table.origin} predicts no pair of {truth.table.origin}.")
        is_lacking |= np.isnan(predicted)
    if is_lacking.all():
        raise InputError(f"No pair of {truth.table.origin} is predicted by all of {', '.join(values)}.")
    return {label: np.where(is_lacking, np.nan, predicted) for label, predicted in values.items()}
