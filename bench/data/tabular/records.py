"""Files with one record per line, in JSON or as Python literals. Nothing in them is ever run."""

import ast
import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.data.tabular.text import read_lines
from bench.support.errors import InputError
from bench.support.messages import progress_bar

MAX_NESTING = 200  # the limit of Python's own parser


def _too_deep(value: Any, depth: int = 1) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return depth > MAX_NESTING or any(_too_deep(part, depth + 1) for part in inner)


def _parse(line: str) -> Any:
    if line.startswith("{'"):
        with warnings.catch_warnings(action="ignore"):  # stray backslashes in descriptions
            return ast.literal_eval(line)
    record = json.loads(line)
    if line.count("[") + line.count("{") > MAX_NESTING and _too_deep(record):
        raise RecursionError
    return record


def read_records(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and record."""
    with progress_bar(f"Reading {path.name}", unit=" lines") as bar:
        for number, line in read_lines(path, encoding):
            try:
                record = _parse(line.strip())
            except (RecursionError, MemoryError):
                raise bad_line(path, number, f"is nested deeper than the limit of {MAX_NESTING}") from None
            except (ValueError, SyntaxError, TypeError) as error:
                cause = getattr(error, "msg", "it holds more than plain data")
                raise bad_line(path, number, f"is not a record ({cause})") from None
            if not isinstance(record, dict):
                raise bad_line(path, number, "is not a record")
            bar.update()
            yield number, record


def bad_line(path: Path, number: int, problem: str) -> InputError:
    """The error for a line. `problem` goes on from "the line"."""
    return InputError(f"{path}, line {number}: the line {problem}. Mend it or get a fresh copy.")
