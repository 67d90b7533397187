"""Reading the truth, the training rows, and another tool's lists or predictions, from tables or TREC files."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import Literal

import numpy as np

from bench.data.given.list_layouts import from_nested_json, read_lists
from bench.data.given.rows import FileRows, at_rows_of
from bench.data.interactions import Interactions
from bench.data.specs import FileFormat
from bench.data.tabular.columns import ABSENT, ITEM, RATING, TIMESTAMP, USER, Column, normalized_heading
from bench.data.tabular.formats import is_text
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import Table
from bench.data.tabular.text import existing_file, read_lines
from bench.support.errors import InputError, excerpt

FileKind = Literal["truth", "train", "recommendations", "predictions"]

_PREDICTED = ("pred", "preds", "predict", "predicted", "prediction", "est", "estimate", "estimated", "hat")
_PREDICTION = Column(
    tuple(
        name
        for word in _PREDICTED
        for what in ("", "rating", "score", "value", "y", "r")
        for name in (f"{word}_{what}", f"{what}_{word}")
    )
)
_SCORE = Column(("score", "prediction"), _PREDICTION.names, last_resorts=("rating",))
_NEVER_A_PREDICTION = re.compile(r"true|truth|actual|label|^rui$|^(unnamed\d+|index|id|rank|position)$")
_RANK = Column(("rank",), ("position", "pos"))
_RELEVANCE = Column(("relevance",), ("rel", "grade", "label", "relevant"), setting="outcome")
# What a line of TREC's qrels and runs looks like, and its columns.
_TREC = {
    "truth": (re.compile(r"[^\s,;]+\s+(0|Q0)\s+\S+\s+-?\d+"), ("user", "iteration", "item", "relevance")),
    "recommendations": (
        re.compile(r"[^\s,;]+\s+(0|Q0)\s+\S+\s+\d+\s+\S+\s+\S+"),
        ("user", "iteration", "item", "rank", "score", "tag"),
    ),
}


def read_given_file(
    kind: FileKind, source: Source, format: FileFormat, names: Mapping[str, str | None], row_order: bool = False
) -> Table:
    """Read one of the files of an evaluation.

    Args:
        names: The user's settings that name columns: `user`, `item`, `rating`, `outcome`, `rank_column` and
            `score_column`. Any may be left out.
        row_order: Whether the order of the rows is the order of each list.
    """
    format = _with_trec_header(kind, source, format)
    wanted = _wanted_columns(kind, names)
    if kind == "recommendations":
        table = read_lists(source, wanted, format, row_order)
    else:
        value_heading = "prediction" if kind == "predictions" else "relevance"
        table = read_table(from_nested_json(source, wanted, format, value_heading), wanted, format)
    if "score" in table and "rank" not in table and not names.get("score_column"):
        _refuse_rival_scores(table)
    return table


def _with_trec_header(kind: FileKind, source: Source, format: FileFormat) -> FileFormat:
    """`format`, with TREC's columns if the file's first lines are in that layout."""
    if not (isinstance(source, str) and kind in _TREC and is_text(source)):
        return format
    pattern, header = _TREC[kind]
    head = [line.strip() for _, line in islice(read_lines(existing_file(source), format.encoding), 5)]
    if format.header is None and head and all(map(pattern.fullmatch, head)):
        return format.but(header=header, layout="table")
    return format


def _wanted_columns(kind: FileKind, names: Mapping[str, str | None]) -> dict[str, Column]:
    # A name for the user or the item only adds a spelling, since the files of one call may differ in theirs.
    wanted = {
        "user": replace(USER.also(names.get("user")), required=True, setting="user"),
        "item": replace(ITEM.also(names.get("item")), required=True, setting="item"),
    }
    rating = names.get("rating")
    if kind == "train":
        if not rating:
            wanted["rating"] = RATING
        elif rating.lower() != "none":
            wanted["rating"] = replace(RATING, names=(rating, *RATING.names))
    elif kind == "truth":
        wanted["rating"] = RATING.named(rating, "rating")
        wanted["relevance"] = ABSENT if rating or names.get("outcome") else _RELEVANCE
    elif kind == "recommendations":
        wanted["rank"] = _RANK.named(names.get("rank_column"), "rank_column")
        wanted["score"] = _SCORE.named(names.get("score_column"), "score_column")
    else:
        wanted["score"] = _SCORE.needed().named(names.get("score_column"), "score_column")
    return wanted


def _rival_scores(table: Table) -> list[str]:
    """The other columns of numbers, any of which could hold the model's output."""
    names = [
        name
        for name in table.unused
        if not (_NEVER_A_PREDICTION.search(normalized_heading(name)) or TIMESTAMP.places([name]))
    ]
    others = table.by_heading(names)
    return [name for name in names if not others.holds_text(name)]


def _unclear_score(table: Table, rival: str) -> InputError:
    return InputError(
        f"{table.origin}: {excerpt(table.headings['score'])} could be the true rating, and {excerpt(rival)} the "
        "model's score. Name the model's with score_column=COLUMN."
    )


def _refuse_rival_scores(table: Table) -> None:
    """`rating` and `score` are also names of the truth, which many files carry along."""
    heading = normalized_heading(table.headings["score"])
    if heading == "rating":
        rivals = _rival_scores(table)
    elif heading == "score":
        rivals = [table.unused[place] for place in _PREDICTION.places(table.unused)]
    else:
        return
    if rivals:
        raise _unclear_score(table, rivals[0])


def refuse_copied_truth(given: FileRows, test: Interactions) -> None:
    """Scores that equal every true rating are no prediction, if the file has another column that could be."""
    table = given.table
    if "score" not in table or "rank" in table or not test.has_ratings:
        return
    rivals = _rival_scores(table)
    if not rivals:
        return
    scores = at_rows_of(test, given, table.numbers("score", infinite=True))
    is_scored = ~np.isnan(scores)
    if is_scored.any() and np.array_equal(scores[is_scored], test.ratings[is_scored]):
        raise _unclear_score(table, rivals[0])
