"""Dates and times as people spell them, read as seconds since 1970 in UTC. A column has one format."""

import math
import re
import warnings
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from bench.data.tabular.numbers import BadValue
from bench.support.errors import InputError

DAY = 86_400
UNITS = {"seconds": 1.0, "milliseconds": 1e-3, "days": float(DAY)}
_SPREADSHEET_EPOCH = 25_569  # 1970-01-01 as a spreadsheet's day number
PLAUSIBLE = (-2_208_988_800, 4_133_980_800)  # the years 1900 to 2100
_COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_PER_SECOND = {"nanoseconds": 1e9, "microseconds": 1e6, "milliseconds": 1e3}
_ALL_DIGITS = re.compile(r"(?<![\d:])\d{1,2}([./-])\d{1,2}\1(\d{4}|\d{2})(?![\d:])")
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH_BETWEEN = re.compile(rf"(?<![\d:])\d{{1,2}}([ ./-])(?i:(?:{_MONTHS})[a-z]*)\1(\d{{2}})(?![\d:])")
_YEAR_AND_DAY = r"\d{4}|\d{1,2}[ ./-]\w+[ ./-]\d{2}|\d,? \d{2}(?![\d:])"
_REMEDY = "Correct it, or give {prefix}date_format, a pattern in the codes of strftime"
_DAYS_AS_YEARS = 26 * 365 * DAY  # the days of one month, taken for years, span more than this


class Times(NamedTuple):
    """A column's seconds. If its format was a guess, the user is told of `guessed_format`."""

    seconds: np.ndarray
    guessed_format: str | None = None


def _seconds_of(times: pa.ChunkedArray) -> np.ndarray:
    """Arrow dates or timestamps as seconds."""
    zone = getattr(times.type, "tz", None)
    if getattr(times.type, "unit", None) == "ns":
        whole, rest = np.divmod(times.cast(pa.int64()).fill_null(0).to_numpy(), 1_000)
        return np.where(times.is_null().to_numpy(), np.nan, whole / 1e6 + rest / 1e9)
    microseconds = pc.cast(times, pa.timestamp("us", zone), safe=False).cast(pa.int64())
    return np.asarray(microseconds.to_numpy() / 1e6)


def _parse_with(spellings: pd.Series, date_format: str) -> np.ndarray:
    """NaN where the format does not fit."""
    try:
        times = pd.to_datetime(spellings, format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise BadValue(0, f"cannot be read ({error}). {_REMEDY}") from error
    return _seconds_of(pa.chunked_array([pa.array(times)]))


def _with_shorter_forms(spellings: pd.Series, date_format: str) -> np.ndarray:
    """Databases leave off a fraction of 0, and spreadsheets the time at midnight."""
    seconds = _parse_with(spellings, date_format)
    for shorter in {date_format.replace(".%f", ""), re.sub(r"[ T]%[HI].*", "", date_format)} - {date_format}:
        unread = np.isnan(seconds)
        if unread.any():
            seconds = np.where(unread, _parse_with(spellings, shorter), seconds)
    return seconds


def _plausible(seconds: np.ndarray, reading: str) -> np.ndarray:
    outside = (seconds < PLAUSIBLE[0]) | (seconds >= PLAUSIBLE[1])
    if outside.any():
        raise BadValue(
            int(np.argmax(outside)),
            f"is implausible: read as {reading}, it lies outside the years 1900 to 2100. Correct it, or give "
            "{prefix}date_format: a pattern like %Y%m%d, or seconds, milliseconds, days or spreadsheet",
        )
    return seconds


def seconds_from_typed(times: pa.ChunkedArray, date_format: str | None) -> Times:
    """From a column of a temporal type. Any `date_format` allows years outside the plausible ones."""
    if not (pa.types.is_date(times.type) or pa.types.is_timestamp(times.type)):
        raise BadValue(0, "is a duration or a time of day, and no date. Give a date, or a number of seconds")
    seconds = _seconds_of(times)
    return Times(seconds if date_format else _plausible(seconds, "a date"))


def seconds_from_numbers(numbers: np.ndarray, date_format: str | None, calendar: bool) -> Times:
    """Unix time in any usual unit, or dates like 20240131. `calendar` asks for true dates, not an order."""
    if date_format == "spreadsheet":
        return Times((numbers - _SPREADSHEET_EPOCH) * DAY)
    if date_format in UNITS:
        return Times(numbers * UNITS[date_format])
    largest = np.abs(numbers).max()
    for digits, pattern in _COMPACT.items():
        if 1900 <= numbers.min() // 10 ** (digits - 4) <= largest // 10 ** (digits - 4) <= 2100:
            codes, distinct = pd.factorize(numbers.astype(np.int64))
            seconds = _parse_with(pd.Series(distinct.astype(str)), pattern)[codes]
            if not np.isnan(seconds).any():
                return Times(seconds, pattern)
            # Ten digits may be Unix time instead.
            if digits != 10 and np.isnan(seconds).mean() < 0.5:
                raise BadValue(int(np.argmax(np.isnan(seconds))), f"is not a date like the others. {_REMEDY}")
    could_be_days = numbers.min() > _SPREADSHEET_EPOCH and largest < 3 * _SPREADSHEET_EPOCH
    if could_be_days or (calendar and largest < 1e8):
        raise BadValue(0, "is too small for Unix time. Give its unit: {prefix}date_format=seconds, days or spreadsheet")
    for unit, per_second in _PER_SECOND.items():
        if largest > per_second * 1e8:
            small = (numbers > 0) & (numbers < per_second * 1e7)
            if small.any():
                raise BadValue(int(np.argmax(small)), f"is implausible beside the others, which are {unit}. Correct it")
            return Times(_plausible(numbers / per_second, f"Unix time in {unit}"), f"Unix time in {unit}")
    return Times(_plausible(numbers, "Unix time"))


def _with_sample_parts(spelling: str) -> str:
    """With the weekday of 28 November 2019, and a time whose parts pandas cannot mistake for the date's."""
    spelling = re.sub(
        r"(?i)\b(?:mon|tue|wed|thu|fri|sat|sun)(\w*)", lambda day: "Thursday" if day[1] else "Thu", spelling
    )
    spelling = re.sub(r"(?<![\d:+-])\d{1,2}:\d\d(:\d\d)?", lambda time: "09:41" + (":53" if time[1] else ""), spelling)
    return re.sub(r"(?i)(?<=[\d ])pm\b", "AM", spelling)


def _formats_of(spelling: str) -> list[str]:
    """pandas names the format around a date like 01/02/24. The order within that date is left open."""
    date = _ALL_DIGITS.search(spelling) or _MONTH_BETWEEN.search(spelling)
    with warnings.catch_warnings(action="ignore"):
        if date is None:
            in_the_morning = re.sub(r"(?i)(?<= )\d{1,2}(:[\d:]+ ?)[ap]m", r"09\1AM", spelling)
            return [guess_datetime_format(in_the_morning) or ""]
        around = guess_datetime_format(_with_sample_parts(spelling.replace(date[0], "28/11/2019")), dayfirst=True)
    if around is None or "%d/%m/%Y" not in around:
        return []
    separator, year = date.groups()
    if date.re is _MONTH_BETWEEN:
        orders = ["%d/%b/%y", "%d/%B/%y", "%y/%b/%d", "%y/%B/%d"]
    elif len(year) == 4:
        orders = ["%d/%m/%Y", "%m/%d/%Y"]
    else:
        orders = ["%d/%m/%y", "%m/%d/%y", "%y/%m/%d"]
    return [around.replace("%d/%m/%Y", order.replace("/", separator)) for order in orders]


def _possible_formats(spellings: pd.Series) -> list[str]:
    has_months = spellings.str.contains(_MONTHS, case=False).all() and spellings.str.contains(_YEAR_AND_DAY).all()
    if has_months and not all(map(_MONTH_BETWEEN.search, spellings)):
        return ["mixed"]  # with the month in words, no day can be taken for it
    step = math.ceil(len(spellings) / 20)
    samples = [*spellings[::step], max(spellings, key=len)]
    formats = [name for spelling in samples for name in _formats_of(spelling) if "%y" in name.lower()]
    return list(dict.fromkeys([*formats, "ISO8601"]))


def _only_reading(readings: dict[str, np.ndarray], codes: np.ndarray) -> str:
    """The format that reads every spelling. `readings` has the seconds under each format, and `codes` the rows."""
    fitting = {name: seconds for name, seconds in readings.items() if not np.isnan(seconds).any()}
    if not fitting:
        best = min(readings, key=lambda name: np.isnan(readings[name]).sum())
        like = "" if np.isnan(readings[best]).all() else f" in the format of the others, {best}"
        raise BadValue(int(np.argmax(np.isnan(readings[best])[codes])), f"is not a date{like}. {_REMEDY}")
    first, *rivals = fitting
    for rival in rivals:
        differing = fitting[first] != fitting[rival]
        starts_with_year = re.search("%y.%[mbB]", rival)
        takes_days_for_years = starts_with_year and np.ptp(fitting[rival]) > _DAYS_AS_YEARS > np.ptp(fitting[first])
        if differing.any() and not takes_days_for_years:
            raise BadValue(
                int(np.argmax(differing[codes])),
                f"is ambiguous: {first} and {rival} both fit. Give the true one as {{prefix}}date_format",
            )
    return first


def _iso_seconds(text: pa.ChunkedArray) -> np.ndarray | None:
    """The quick way, for ISO 8601 in which all times have a zone, or none has."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            pc.cast(text[:100], pa.timestamp("us", zone))  # a failing cast is slow, so try a little first
            return _seconds_of(pc.cast(text, pa.timestamp("us", zone)))
    return None


def parse_times(text: pa.ChunkedArray, date_format: str | None) -> Times:
    """From text, under the user's pattern or else under the only one that fits."""
    seconds = None if date_format else _iso_seconds(text)
    if seconds is not None:
        return Times(_plausible(seconds, "ISO 8601"))
    encoded = pc.dictionary_encode(text.combine_chunks())
    codes = encoded.indices.to_numpy()
    spellings = pd.Series(encoded.dictionary.to_pylist(), dtype=object)
    spellings = spellings.where(spellings.str.contains(r"\d"), "")  # pandas would take "now" for a date
    if not date_format:
        spellings = spellings.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
        spellings = spellings.str.replace(r" ?(UTC|GMT)$", "", regex=True)  # as is a time without a zone
        spellings = spellings.str.replace(r"(?i)\bsept\b", "Sep", regex=True)
    formats = [date_format] if date_format else _possible_formats(spellings)
    readings = {name: _with_shorter_forms(spellings, name) for name in formats}
    chosen = _only_reading(readings, codes)
    if date_format:
        return Times(readings[chosen][codes])
    guess = {"ISO8601": None, "mixed": "dates with the month in words"}.get(chosen, chosen)
    return Times(_plausible(readings[chosen][codes], chosen), guess)


def parse_date(text: str, setting: str) -> float:
    """One date from a setting."""
    try:
        return float(pd.to_datetime(text, format="ISO8601", utc=True).timestamp())
    except ValueError as error:
        raise InputError(f"{setting}={text} is not a date like 2024-01-31.") from error
