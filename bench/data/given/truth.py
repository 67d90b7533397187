"""Which rows of a given truth can be hits, and which rows of the training files are interactions."""

from collections.abc import Sequence
from typing import NamedTuple

from bench.data.outcomes import count_noes, find_outcomes, rows_of_yes
from bench.data.tabular.table import Table
from bench.support.errors import InputError, excerpt


class Parts(NamedTuple):
    """The truth, the training tables without their rows of no, and how many such rows each had."""

    truth: Table
    known: list[Table]
    counts: dict[str, int]


def with_outcomes(
    truth: Table, known: Sequence[Table], named: str | None, named_rating: str | None, has_predictions: bool
) -> Parts:
    """Apply each table's yes-or-no column. `named` and `named_rating` are the settings `outcome` and `rating`.

    The truth keeps its rows of no, with a `relevance` of 0 or less, as predictions are judged on them too.
    Only where its ratings are needed beside the outcome are those rows left out.
    """
    outcome, *known_outcomes = find_outcomes([truth, *known], named, named_rating)
    trained_on = [rows_of_yes(table, table_outcome) for table, table_outcome in zip(known, known_outcomes, strict=True)]
    counts = {"training_rows_of_no": sum(map(len, known)) - sum(map(len, trained_on))}
    if outcome is not None:
        has_other_ratings = "rating" in truth and truth.headings["rating"] != outcome.heading
        if has_other_ratings and has_predictions and not (named or named_rating):
            raise InputError(
                f"{truth.origin}: the predictions could be of {excerpt(truth.headings['rating'])} or of "
                f"{excerpt(outcome.heading)}. Add outcome=none for the first, "
                f"or outcome={outcome.heading} for the second."
            )
        if has_other_ratings and "relevance" not in truth and (named_rating or not named):
            kept = rows_of_yes(truth, outcome)
            counts["test_rows_of_no"] = len(truth) - len(kept)
            truth = kept
        else:
            counts["test_rows_of_no"] = count_noes(truth, outcome, "are never hits")
            truth = truth.with_column("relevance", outcome.values)
    return Parts(truth, trained_on, {name: count for name, count in counts.items() if count})
