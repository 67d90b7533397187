"""Numbers and booleans as people spell them."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BLANKS = ("", "na", "n/a", "nan", "null", "none", "#n/a")
BOOLEANS = dict.fromkeys(("true", "t", "yes", "y"), True) | dict.fromkeys(("false", "f", "no", "n"), False)
_UNIT = re.compile(r"^([+-]?)[$€£¥]\s*|\s*[$€£¥%]$")


class BadValue(Exception):
    """The first row that cannot be read, and what is wrong with it. `Table` adds the line, and fills in `{prefix}`."""

    def __init__(self, row: int, problem: str) -> None:
        self.row = int(row)
        self.problem = problem


def _number(text: str, decimal_mark: str) -> float | None:
    """The value, NaN for a blank, or None if the text is no number under this decimal mark."""
    text = text.lower().replace("\u2212", "-")
    if text in BLANKS:
        return np.nan
    if text in BOOLEANS:
        return float(BOOLEANS[text])
    digits = _UNIT.sub(r"\1", text)
    group_mark = r"[,\s'\u2019]" if decimal_mark == "." else r"[.\s'\u2019]"
    thousands = re.match(rf"[+-]?[1-9]\d{{0,2}}({group_mark}\d{{3}})+(?!\d)", digits)
    if thousands:
        digits = re.sub(group_mark, "", thousands[0]) + digits[thousands.end() :]
    if re.search(f"{group_mark}|_", digits):
        return None
    try:
        return float(digits.replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None


def is_number(text: str) -> bool:
    """Whether it has digits, and reads as a number under either decimal mark."""
    return any(map(str.isdigit, text)) and any(_number(text.strip(), mark) is not None for mark in ".,")


def _could_be_thousands(text: pa.ChunkedArray) -> bool:
    dotted = text.filter(pc.match_substring(text, "."))
    return bool(pc.all(pc.match_substring_regex(dotted, r"^[+-]?[1-9]\d{0,2}\.\d{3}$")).as_py())


def parse_numbers(text: pa.ChunkedArray, decimal: str | None, commas_likely: bool) -> np.ndarray:
    """Floats, with NaN for blanks. Raises `BadValue` for other text, and if both decimal marks fit but disagree.

    Args:
        decimal: The decimal mark, if the user named it.
        commas_likely: Whether 1.234 may be a thousand and more, as in a file with semicolons.
    """
    is_in_doubt = decimal is None and commas_likely and _could_be_thousands(text)
    if decimal != "," and not is_in_doubt:
        with suppress(pa.ArrowInvalid):
            filled = pc.if_else(pc.equal(text, ""), None, text)
            return np.asarray(pc.cast(filled, pa.float64()).to_numpy())
    encoded = pc.dictionary_encode(text.combine_chunks())
    codes = encoded.indices.to_numpy()
    spellings = encoded.dictionary.to_pylist()
    readings = [[_number(spelling, mark) for spelling in spellings] for mark in decimal or ".,"]
    complete = [np.array(reading, dtype=np.float64) for reading in readings if None not in reading]
    if not complete:
        best = min(readings, key=lambda reading: reading.count(None))
        raise BadValue(int(np.argmax(codes == best.index(None))), "is not a number. Correct it")
    differing = (complete[0] != complete[-1]) & ~np.isnan(complete[0])
    if differing.any():
        raise BadValue(
            int(np.argmax(differing[codes])),
            "could have a decimal mark or a thousands mark. Name the decimal mark: "
            "{prefix}decimal=point or {prefix}decimal=comma",
        )
    return complete[0][codes]
