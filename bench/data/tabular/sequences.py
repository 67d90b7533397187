"""Text with one line for each user: their id, and then their items. Other layouts look alike, and are refused."""

import re
from itertools import islice

import pandas as pd

from bench.data.tabular.text import File, read_lines
from bench.support.errors import InputError

_SAMPLE_LINES = 200
_FEWEST_LENGTHS = 3
_NOT_AN_ID = re.compile(r"[;|]|\d[:/]\d|:[\d.]+$|^\d+\.\d*[1-9]$|^\d{4}-\d\d-\d\d")  # scores, dates and times
_SPACED_IDS = re.compile(r"[A-Za-z_]*+\d[\w-]*+( [A-Za-z_]*+\d[\w-]*+)++")
_RESHAPE = "Save it as a table with a header, and a row for each user and item."


def first_lines(file: File, encoding: str) -> list[str]:
    """Enough of the file to tell its layout."""
    return [line for _, line in islice(read_lines(file, encoding), _SAMPLE_LINES)]


def _words(line: str) -> list[str]:
    return line.replace(",", " ").split()


def _is_table_with_lists(lines: list[str]) -> bool:
    rows = [line.split("\t") for line in lines]
    if len(set(map(len, rows))) > 1 or len(rows[0]) < 3:
        return False
    return 2 * sum(any(map(_SPACED_IDS.fullmatch, row)) for row in rows) > len(rows)


def refuse_lookalikes(file: File, lines: list[str], is_declared: bool) -> None:
    """Raise for a layout that is neither a table nor sequences. `is_declared` says that the user asked for those."""
    rows = [_words(line) for line in lines]
    if len(lines) > 1 and re.fullmatch(r"\w+:", lines[0].strip()) and ":" not in rows[1][0]:
        raise InputError(f"{file} holds blocks of rows under lines like {lines[0]!r}, as Netflix's do. {_RESHAPE}")
    if _is_table_with_lists(lines):
        raise InputError(
            f"{file} has columns between tabs, no header, and lists in its cells, as MIND's behaviors.tsv does. "
            + _RESHAPE
        )
    lengths = list(map(len, rows))
    grows_by_one = lengths == list(range(lengths[0], lengths[0] + len(rows)))  # then users 1, 2, 3 look like counts
    if is_declared and grows_by_one:
        return
    for place, position in enumerate(("first", "second")):
        is_count = all(row[place : place + 1] == [str(len(row) - place - 1)] for row in rows)
        if is_count and (len(set(lengths)) > 1 or (is_declared and place == 0)):
            raise InputError(f"{file}: the {position} number of each line is the count of its items. {_RESHAPE}")


def could_be_sequences(lines: list[str]) -> bool:
    """Whether each line has a user of its own, and then nothing but ids of one kind."""
    rows = [words for words in map(_words, lines) if words]
    items = {item for row in rows for item in row[1:]}
    mixes_numbers_and_words = any(map(str.isdigit, items)) and any(map(str.isalpha, items))
    has_other_values = mixes_numbers_and_words or any(map(_NOT_AN_ID.search, items))
    has_spaces_in_cells = any(re.search(r"[^\s,] +[^\s,]", line) and len(re.split("[,\t]", line)) > 2 for line in lines)
    is_ragged_or_wide = len(set(map(len, rows))) > 1 or len(rows[0]) > 4
    has_distinct_users = len({row[0] for row in rows}) == len(rows)
    return has_distinct_users and is_ragged_or_wide and not (has_other_values or has_spaces_in_cells)


def must_be_sequences(lines: list[str]) -> bool:
    """Spaced lines of several lengths, which a table with a torn row or two does not have."""
    lengths = {len(line.split()) for line in lines}
    return could_be_sequences(lines) and len(lengths) >= _FEWEST_LENGTHS and "," not in "".join(lines)


def read_sequences(file: File, encoding: str) -> pd.DataFrame:
    """A row for each user and item, in the file's order."""
    rows = [_words(line) for _, line in read_lines(file, encoding)]
    columns = {
        "user": [row[0] for row in rows for _ in row[1:]],
        "item": [item for row in rows for item in row[1:]],
    }
    return pd.DataFrame(columns, dtype="str")
