"""What kind of file a name stands for, by its ending and its first bytes."""

import codecs
import glob
from pathlib import Path

from bench.data.tabular.text import OPENERS, existing_file
from bench.support.errors import InputError

PARQUET = (".parquet", ".pq")
ARROW = (".feather", ".arrow", ".arrows", ".ipc")
JSON = (".jsonl", ".ndjson", ".json")
WORKBOOK = (".xlsx", ".xlsm")
MATRIX = (".npz",)
_SIGNATURES = {b"PAR1\x15": ".parquet", b"ARROW1\0": ".feather", b"\xff\xff\xff\xff": ".arrows"}
_PICKLE = "a pickle, which can run any code when it is loaded, so it is never read"
_UNREADABLE = {
    **dict.fromkeys((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"), _PICKLE),
    b"SQLite format": "an SQLite database",
    b"\xd0\xcf\x11\xe0": "an old Excel or Office file",
    b"\x93NUMPY": "a NumPy array",
    b"\x89HDF": "an HDF5 file",
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"PK\x03\x04": "a zip archive or workbook without its ending",
    b"\x1f\x8b": "a gzip file without the ending .gz",
}


def _head(name: str) -> bytes:
    with existing_file(name).open("rb") as file:
        return file.read(4096)


def kind_of(name: str) -> str:
    """The ending that says how to read it. Parquet and Arrow are known by their first bytes, under any name."""
    head = _head(name) if Path(name).expanduser().is_file() else b""
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            return kind
    suffixes = [suffix.lower() for suffix in Path(name).suffixes[-2:]] or [""]
    return suffixes[0] if suffixes[-1] in OPENERS else suffixes[-1]


def is_parts(name: str) -> bool:
    """Whether it is a folder or a pattern, which stands for the parts of a Parquet table."""
    path = Path(name).expanduser()
    return path.is_dir() or (not path.exists() and glob.has_magic(name))


def is_text(name: str) -> bool:
    """Whether it is one file of delimited text. A binary file of a kind that is not read is refused."""
    if is_parts(name) or kind_of(name) in (*PARQUET, *ARROW, *JSON, *WORKBOOK, *MATRIX):
        return False
    description = _described_if_unreadable(name)
    if description:
        raise InputError(f"{name} is {description}. Save the table as CSV, Parquet, Feather, .xlsx or JSON Lines.")
    return True


def _described_if_unreadable(name: str) -> str | None:
    head = _head(name)
    if kind_of(name) in (".pkl", ".pickle", ".pt", ".joblib"):
        return _PICKLE
    is_packed = Path(name).suffix.lower() in (*OPENERS, ".zip")
    if is_packed or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return None
    for signature, description in _UNREADABLE.items():
        if head.startswith(signature):
            return description
    control_bytes = sum(0 < byte < 9 or 13 < byte < 27 for byte in head)
    return "a binary file of an unknown kind" if 20 * control_bytes > len(head) else None
