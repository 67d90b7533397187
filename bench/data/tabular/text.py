"""Text files, compressed or not, read in blocks of whole lines and within stated limits."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from bench.support.errors import InputError, MissingFile


@dataclass(frozen=True)
class TextInMemory:
    """Text that stands for a file of another kind."""

    name: str
    content: bytes
    suffix = ""

    def open(self, mode: str) -> io.BytesIO:
        return io.BytesIO(self.content)

    def __str__(self) -> str:
        return self.name


File = Path | zipfile.Path | TextInMemory

MAX_LINE = 1 << 24  # characters; Amazon's longest metadata lines hold a few million
MAX_EXPANSION = 300  # real logs unpack to under 50 times their size
_ALWAYS_UNPACKED = 1 << 26
_BLOCK = 1 << 20
OPENERS: dict[str, Any] = {".gz": gzip.open, ".gzip": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


def existing_file(name: str | Path) -> Path:
    path = Path(name).expanduser()
    if path.is_dir():
        raise InputError(f"{name} is a folder, not a file.")
    if not path.is_file():
        raise MissingFile(f"No such file: {name}")
    return path


@contextmanager
def naming_damage(name: str, kind: str) -> Iterator[None]:
    """Turn what a library raises on a broken file into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, ValueError, KeyError, SyntaxError, RecursionError, *DAMAGE) as error:
        raise InputError(f"{name} is not a readable {kind} file: {str(error)[:200]}") from error


def _only_member(archive: Path) -> zipfile.Path:
    packed = zipfile.ZipFile(archive)
    names = [name for name in packed.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(f"{archive} holds {len(names)} files. Unpack it and name the one to read.")
    return zipfile.Path(packed, names[0])


def check_expansion(file: object, packed: int, unpacked: int) -> None:
    """Refuse a file whose `packed` bytes gave too many `unpacked` ones."""
    if unpacked > max(_ALWAYS_UNPACKED, MAX_EXPANSION * packed):
        raise InputError(
            f"{file} unpacks to over {MAX_EXPANSION} times its size, the limit. If you trust it, unpack it first."
        )


def check_archive(file: object, archive: zipfile.ZipFile) -> None:
    """A zip archive states its sizes, and Python unpacks no more than those."""
    members = archive.infolist()
    check_expansion(file, sum(member.compress_size for member in members), sum(member.file_size for member in members))


def read_blocks(file: File, encoding: str = "utf-8") -> Iterator[bytes]:
    """The file as UTF-8, in blocks that end with a line feed."""
    try:
        with ExitStack() as stack:
            if isinstance(file, Path) and file.suffix.lower() == ".zip":
                file = _only_member(file)
            if isinstance(file, zipfile.Path):
                check_archive(file, file.root)
            raw: Any = stack.enter_context(file.open("rb"))
            opener = OPENERS.get(file.suffix.lower())
            stream = stack.enter_context(opener(raw)) if opener else raw
            text = io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding, "surrogateescape")
            unpacked = 0
            for block in _checked_blocks(file, text, encoding):
                unpacked += len(block)
                # Against the bytes read so far, so that a file past the limit is refused at its start.
                check_expansion(file, raw.tell(), unpacked)
                yield block
    except UnicodeError as error:
        raise InputError(f"{file} is not {encoding} text: {error}") from error
    except DAMAGE as error:
        raise InputError(f"{file} is damaged or cut short: {error}. Get a fresh copy.") from error


def _checked_blocks(file: File, text: io.TextIOWrapper, encoding: str) -> Iterator[bytes]:
    lines = 0
    while block := text.read(_BLOCK):
        block += text.readline(MAX_LINE + 1)
        last_line_length = len(block) - block.rfind("\n", 0, -1) - 2
        if last_line_length > MAX_LINE:
            line = lines + block.count("\n", 0, -1) + 1
            raise InputError(f"{file}, line {line}: longer than the limit of {MAX_LINE:,} characters.")
        try:
            encoded = block.encode()  # fails at a byte that could not be decoded
        except UnicodeEncodeError as error:
            line = lines + block.count("\n", 0, error.start) + 1
            raise InputError(
                f"{file}, line {line}: the encoding is not {encoding}. Save the file as UTF-8, "
                "or name its encoding, as in encoding=cp1252 (dataset.encoding for a data set)."
            ) from None
        lines += encoded.count(b"\n")
        yield encoded if encoded.endswith(b"\n") else encoded + b"\n"


def read_lines(file: File, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number."""
    number = 0
    for block in read_blocks(file, encoding):
        for line in block.decode().split("\n")[:-1]:
            number += 1
            if line and not line.isspace():
                yield number, line
