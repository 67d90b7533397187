"""Numbers and booleans as people spell them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BLANKS = ("", "na", "n/a", "nan", "null", "none", "#n/a")
_BOOLEANS = dict.fromkeys(("true", "t", "yes", "y"), 1.0) | dict.fromkeys(("false", "f", "no", "n"), 0.0)
_DECORATION = re.compile(r"[$€£¥%\s'\u2019]")


class BadValue(Exception):
    """The first row that cannot be read, and what is wrong with it."""

    def __init__(self, row: int, problem: str) -> None:
        self.row, self.problem = int(row), problem


def _spelling(decimal: str) -> re.Pattern[str]:
    point, group = re.escape(decimal), re.escape("," if decimal == "." else ".")
    whole = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{3}})+|\d+)"
    return re.compile(rf"[+-]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:e[+-]?\d+)?|inf|infinity)")


_SPELLINGS = {decimal: _spelling(decimal) for decimal in ".,"}


def _number(text: str, decimal: str) -> float | None:
    text = text.lower().replace("\u2212", "-")
    if text in BLANKS:
        return np.nan
    if text in _BOOLEANS:
        return _BOOLEANS[text]
    digits = _DECORATION.sub("", text)
    if not _SPELLINGS[decimal].fullmatch(digits):
        return None
    value = float(digits.replace("," if decimal == "." else ".", "").replace(",", "."))
    return value / 100 if text.endswith("%") else value


def _could_be_thousands(text: pa.ChunkedArray) -> bool:
    dotted = text.filter(pc.match_substring(text, "."))
    return bool(pc.all(pc.match_substring_regex(dotted, r"^[+-]?[1-9]\d{0,2}\.\d{3}$")).as_py())


def parse_numbers(text: pa.ChunkedArray, decimal: str | None, commas_likely: bool) -> np.ndarray:
    """Floats, with NaN for blanks. `commas_likely` says that 1.234 may be a thousand and more."""
    if decimal != "," and not (decimal is None and commas_likely and _could_be_thousands(text)):
        try:
            filled = pc.if_else(pc.equal(text, ""), None, text)
            return np.asarray(pc.cast(filled, pa.float64()).to_numpy())
        except pa.ArrowInvalid:
            pass
    encoded = pc.dictionary_encode(text.combine_chunks())
    codes, spellings = encoded.indices.to_numpy(), encoded.dictionary.to_pylist()
    readings = [[_number(spelling, mark) for spelling in spellings] for mark in decimal or ".,"]
    whole = [np.array(reading, dtype=np.float64) for reading in readings if None not in reading]
    if not whole:
        best = min(readings, key=lambda reading: reading.count(None))
        raise BadValue(int(np.argmax(codes == best.index(None))), "is not a number. Correct it")
    differing = (whole[0] != whole[-1]) & ~np.isnan(whole[0])
    if differing.any():
        raise BadValue(
            int(np.argmax(differing[codes])),
            "could have a decimal mark or a thousands mark. Name the decimal mark: "
            "{prefix}decimal=point or {prefix}decimal=comma",
        )
    return whole[0][codes]
