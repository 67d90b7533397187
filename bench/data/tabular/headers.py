"""Finding the header and the separator of delimited text, below any title."""

import re
from collections.abc import Mapping, Sequence

from bench.data.specs import SEPARATOR_NAMES, FileFormat
from bench.data.tabular.columns import Column
from bench.data.tabular.delimited import Delimited, is_empty_row, split_line
from bench.data.tabular.numbers import BOOLEANS, is_number
from bench.data.tabular.sequences import first_lines, refuse_lookalikes
from bench.data.tabular.text import File, read_blocks
from bench.support.errors import InputError

SEPARATORS = (",", ";", "\t", "|", "::", " ")
MAX_TITLE_LINES = 30


def find_header(file: File, wanted: Mapping[str, Column], format: FileFormat, prefix: str) -> Delimited:
    """Take for the header the line, and the separator, that show most of the wanted columns.

    `format.header` serves only a file that has no header of its own.
    """
    lines = _top_lines(file, format.encoding)

    def likeness(text: Delimited) -> tuple[int, bool]:
        wanted_count = sum(bool(column.places(text.header)) for column in wanted.values())
        return wanted_count, len(text.header) > 1 and text.separator != " "

    separators = [format.separator] if format.separator else SEPARATORS
    readings = [
        Delimited(file, format.encoding, separator, split_line(line, separator), number, format.quotes, prefix)
        for number, line in lines.items()
        for separator in separators
    ]
    best = max(readings, key=likeness)
    if format.header is None or _is_header(best.header, wanted):
        return best
    separator = _only_separator(file, lines, format, prefix)
    if _is_words_above_numbers([split_line(line, separator) for line in lines.values()]):
        raise InputError(
            f"{file}, line {min(lines)}: it has words above numbers, so it looks like a header. Remove it, or "
            f"name its columns with their own keys, as {prefix}header is for files without one."
        )
    return Delimited(file, format.encoding, separator, list(format.header), 0, format.quotes, prefix)


def _top_lines(file: File, encoding: str) -> dict[int, bytes]:
    """The lines that could be the header, by their numbers."""
    head = next(read_blocks(file, encoding), b"").split(b"\n", MAX_TITLE_LINES + 1)[:-1]
    lines = {number: line for number, line in enumerate(head, 1) if not is_empty_row(line)}
    if not lines:
        raise InputError(f"{file} is empty.")
    if b"\0" in lines[min(lines)]:
        raise InputError(f"{file} is not {encoding} text. Save it as CSV in UTF-8, or name its encoding.")
    return lines


def _is_header(fields: list[str], wanted: Mapping[str, Column]) -> bool:
    """Whether they name every required column, or the first of those by its proper name."""
    required = [column for column in wanted.values() if column.required]
    if not required:
        return False
    return all(column.places(fields) for column in required) or not all(map(required[0].is_guess, fields))


def _only_separator(file: File, lines: dict[int, bytes], format: FileFormat, prefix: str) -> str:
    """The separator that gives a file without a header the columns of `format.header`."""
    header = format.header or ()
    texts = [line.replace(b'"', b"") if format.quotes is False else line for line in lines.values()]
    separators: Sequence[str] = SEPARATORS
    if format.separator:
        separators = [format.separator]
    elif all(re.search(rb"[^,;|:\s] *\t", re.sub(rb'"[^"]*"', b"x", text)) for text in texts):
        separators = ["\t", " "]  # values hold commas, but no tab on every line
    widths = {separator: [len(split_line(text, separator)) for text in texts] for separator in separators}
    # For each separator that fits the first line, how many lines it fits.
    fitting = {separator: counts.count(len(header)) for separator, counts in widths.items() if counts[0] == len(header)}
    if not fitting:
        refuse_lookalikes(file, first_lines(file, format.encoding), is_declared=False)
        widest = max(counts[0] for counts in widths.values())
        raise InputError(
            f"{file}, line {min(lines)}: {widest} fields where {len(header)} are expected ({', '.join(header)})."
        )
    if len(fitting) > 1:
        fitting.pop(" ", None)  # spaces also stand within values and around other separators
    if len(fitting) > 1 and b"::" not in texts[0]:
        fitting.pop("::", None)  # it fits only because it is read as a tab
    if len(fitting) > 1 and re.search(rb"[,;|]\t", texts[0]):
        fitting.pop("\t", None)  # it only aligns the values
    best = [separator for separator, rows in fitting.items() if rows == max(fitting.values())]
    if len({tuple(split_line(texts[0], separator)) for separator in best}) > 1:
        names = [name for name, separator in SEPARATOR_NAMES.items() if separator in best]
        raise InputError(
            f"{file}: {' and '.join(map(repr, best))} each give {len(header)} columns. "
            f"Name the separator: {' or '.join(f'{prefix}separator={name}' for name in names)}."
        )
    return best[0]


def _is_words_above_numbers(rows: list[list[str]]) -> bool:
    first, *others = rows
    if len(others) < 2 or any(map(str.isdigit, "".join(first))):
        return False
    columns = zip(first, *others, strict=False)
    return any(name.lower() not in BOOLEANS and all(map(is_number, values)) for name, *values in columns)
