"""Dates and times as people spell them, read as seconds since 1970 in UTC."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bench.data.tabular.numbers import BadValue
from bench.errors import InputError

DAY = 86_400
UNITS = {"seconds": 1.0, "milliseconds": 1e-3, "days": float(DAY)}
_SPREADSHEET_EPOCH = 25_569  # 1970-01-01 as a spreadsheet's day number
_DAY_AND_MONTH = re.compile(r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})(?!\d)")
_HAS_YEAR = r"\d{4}|\d{1,2}[ ./-]\w+[ ./-]\d{2}"
_REMEDY = "Give its format, as in {prefix}date_format=%d/%m/%Y"


def seconds_of(times: pa.ChunkedArray) -> np.ndarray:
    """Arrow dates or timestamps as seconds."""
    zone = getattr(times.type, "tz", None)
    microseconds = pc.cast(times, pa.timestamp("us", zone), safe=False).cast(pa.int64())
    return np.asarray(microseconds.to_numpy() / 1e6)


def seconds_from_numbers(numbers: np.ndarray, date_format: str | None, calendar: bool) -> np.ndarray:
    """Unix time in any usual unit, or dates like 20240131. `calendar` asks for true dates, not an order."""
    if date_format == "spreadsheet":
        return (numbers - _SPREADSHEET_EPOCH) * DAY
    if date_format in UNITS:
        return numbers * UNITS[date_format]
    largest = np.abs(numbers).max()
    if numbers.min() >= 19_000_101 and largest <= 21_001_231:
        dates = pd.to_datetime(numbers.astype(np.int64).astype(str), format="%Y%m%d", errors="coerce")
        if not dates.hasnans:
            return seconds_of(pa.chunked_array([pa.array(dates)]))
    could_be_days = numbers.min() > _SPREADSHEET_EPOCH and largest < 3 * _SPREADSHEET_EPOCH
    if could_be_days or (calendar and largest < 1e8):
        raise BadValue(0, "is too small for Unix time. Give its unit: {prefix}date_format=seconds, days or spreadsheet")
    for per_second in (1e9, 1e6, 1e3):
        if largest > per_second * 1e8:
            return numbers / per_second
    return numbers


def _year_first(spellings: pd.Series, codes: np.ndarray) -> pd.Series:
    """Rewrite 31/01/2024 and 01/31/2024. The whole column must show which number is the day."""
    parts = spellings.str.extract(_DAY_AND_MONTH).astype(float)
    first, second = parts[0], parts[1]
    day_first, month_first = (first > 12).any(), (second > 12).any()
    unclear = (first.notna() & (first != second)).to_numpy()
    if day_first == month_first and unclear.any():
        raise BadValue(int(np.argmax(unclear[codes])), f"is ambiguous: day first or month first? {_REMEDY}")

    def reorder(match: re.Match[str]) -> str:
        day, month = match.group(1, 2) if day_first else match.group(2, 1)
        year = int(match[3])
        year += 0 if year > 99 else 1900 if year > 68 else 2000
        return f"{year}-{month:0>2}-{day:0>2}"

    return spellings.str.replace(_DAY_AND_MONTH, reorder, regex=True)


def parse_times(text: pa.ChunkedArray, date_format: str | None) -> np.ndarray:
    for zone in () if date_format else (None, "UTC"):
        try:
            pc.cast(text[:100], pa.timestamp("us", zone))  # a failing cast is slow, so try a little first
            return seconds_of(pc.cast(text, pa.timestamp("us", zone)))
        except pa.ArrowInvalid:
            pass
    encoded = pc.dictionary_encode(text.combine_chunks())
    codes, spellings = encoded.indices.to_numpy(), pd.Series(encoded.dictionary.to_pylist(), dtype=object)
    if not date_format:
        spellings = _year_first(spellings, codes).where(spellings.str.contains(_HAS_YEAR), "")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            times = pd.to_datetime(spellings, format=date_format or "mixed", errors="coerce", utc=True)
        except (ValueError, re.error) as error:
            raise BadValue(0, f"cannot be read ({error}). {_REMEDY}") from error
    if times.hasnans:
        raise BadValue(int(np.argmax(times.isna().to_numpy()[codes])), f"is not a date. {_REMEDY}")
    return seconds_of(pa.chunked_array([pa.array(times)]))[codes]


def parse_date(text: str, setting: str) -> float:
    """One date from a setting."""
    try:
        return float(pd.to_datetime(text, format="ISO8601", utc=True).timestamp())
    except ValueError as error:
        raise InputError(f"{setting}={text} is not a date like 2024-01-31.") from error
