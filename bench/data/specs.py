"""The settings that every file of a user's shares."""

import codecs
import io
from pathlib import PurePath
from typing import Annotated, Any, Literal

import pyarrow as pa
from pydantic import AfterValidator, BeforeValidator, field_validator

from bench.support.spec import Names, Spec, as_list

SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "colons": "::", "space": " "}


def is_in_memory(value: Any) -> bool:
    """Whether it is a frame, an Arrow table or stream, or a sparse matrix."""
    return any(hasattr(value, name) for name in ("iloc", "tocoo", "__arrow_c_stream__", "to_arrow"))


def _source(value: Any) -> Any:
    if hasattr(value, "__fspath__"):
        return str(value)
    if hasattr(value, "__arrow_c_stream__") and not hasattr(value, "shape"):  # a stream can be read only once
        value = pa.table(value)
    if value is None or isinstance(value, str):
        return value
    if is_in_memory(value) and len(getattr(value, "shape", (0, 0))) == 2:
        return value
    raise ValueError("should be a file's path, a DataFrame, an Arrow table or a sparse matrix")


def _given(value: Any) -> Any:
    if value is None:
        raise ValueError("must be given")
    return value


OptionalSource = Annotated[Any, BeforeValidator(_source)]
RequiredSource = Annotated[OptionalSource, AfterValidator(_given)]
IdSpelling = Literal["numbers", "text"] | None


class FileFormat(Spec):
    """What cannot be told from a table's file itself. None leaves a setting to the reader.

    Attributes:
        header: The columns' names, for a file that has none.
        date_format: A pattern of strftime, or the unit of a column of numbers.
        quotes: Whether `"` encloses values, or is a sign like any other.
        layout: `sequences` is a line for each user, with their id and then their items.
        item_lists: Whether a cell like `12 9` holds several items.
        ids: `numbers` makes 007 and 7.0 one id. `text` takes every id as it is spelled.
    """

    header: Names | None = None
    separator: str | None = None
    encoding: str = "utf-8"
    decimal: Literal["point", "comma"] | None = None
    date_format: str | None = None
    quotes: bool | None = None
    sheet: str | None = None
    layout: Literal["table", "sequences"] | None = None
    item_lists: bool | None = None
    ids: IdSpelling = None

    @field_validator("separator")
    @classmethod
    def _one_sign(cls, name: str | None) -> str | None:
        if name is None:
            return None
        sign = SEPARATOR_NAMES.get(name.lower(), name.replace("\\t", "\t"))
        if sign != "::" and (len(sign.encode()) != 1 or sign in '"\r\n\0'):
            raise ValueError(f"should be one sign, or one of {', '.join(SEPARATOR_NAMES)}")
        return sign

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), name)
        except LookupError as error:
            raise ValueError("should be a text encoding, such as utf-8, cp1252 or utf-16") from error
        return codecs.lookup(name).name

    @field_validator("date_format")
    @classmethod
    def _pattern_or_unit(cls, text: str | None) -> str | None:
        if text is None or "%" in text or text in ("seconds", "milliseconds", "days", "spreadsheet"):
            return text
        raise ValueError("should be a pattern like %d/%m/%Y, or seconds, milliseconds, days or spreadsheet")


def source_name(source: object) -> str:
    """What messages call a file or a table in memory."""
    return source if isinstance(source, str) else "a DataFrame"


def _labelled(files: Any) -> Any:
    """One file, a list of files named by their paths, or a mapping from labels to files."""
    if files is None or isinstance(files, dict):
        return files or {}
    sources = as_list(files)
    names = [PurePath(source_name(source)).name for source in sources]
    if len(set(names)) < len(names):
        names = [source_name(source) for source in sources]
    if len(set(names)) < len(names):
        raise ValueError("should give each its own label, as in {mine:a.csv,theirs:b.csv}")
    return dict(zip(names, sources, strict=True))


LabelledSources = Annotated[dict[str, RequiredSource], BeforeValidator(_labelled)]
