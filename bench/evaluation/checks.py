"""Whether the test rows and the lists allow an evaluation."""

import numpy as np

from bench.data.ids import all_integers
from bench.data.interactions import Interactions
from bench.data.spelling import check_spelling
from bench.evaluation.evaluator import Evaluator
from bench.support.errors import InputError
from bench.support.messages import warn


def check_ids(evaluator: Evaluator, test: Interactions, spelling: str | None, key: str) -> None:
    """Refuse a catalogue that spells ids otherwise than the data. `spelling` is the user's choice, under `key`."""
    if evaluator.catalog is not None:
        names = {"the catalog": evaluator.catalog.index.to_numpy(object), "the data": test.item_ids}
        check_spelling("item", names, spelling, key)
    if any(metric.code is not None for metric in evaluator.metrics) and all_integers(test.item_ids):
        warn(
            f"Your metric gets ids as text, such as {test.item_ids[0]!r}. They never equal a number like "
            f"{int(test.item_ids[0])}."
        )


def check_threshold(evaluator: Evaluator, test: Interactions) -> None:
    """Refuse a relevance threshold that these rows cannot meet."""
    threshold = evaluator.relevance_threshold
    if threshold is None:
        return
    # Of a column of 0 and 1 only the rows of 1 are left, which such a threshold passes.
    if not test.has_ratings and not 0 < threshold <= 1:
        raise InputError("relevance_threshold needs ratings, and the test data has none.")
    if threshold > test.ratings.max():
        raise InputError(
            f"relevance_threshold={threshold:g} leaves nothing relevant: the highest is {test.ratings.max():g}."
        )


def count_short_lists(subject: str, lengths: np.ndarray, relevant_counts: np.ndarray) -> int:
    """How many given lists end before r_precision's cut-off. If any do, it warns of `subject`."""
    short = int(((lengths > 0) & (lengths < relevant_counts)).sum())
    if short:
        warn(
            f"{subject}: {short:,} lists are shorter than their user's relevant items, so r_precision "
            f"is only a lower bound. It needs lists of up to {relevant_counts.max():,}."
        )
    return short
