"""The files that go with a comparison's paper file. No path of the author's machine is among them, or in a name."""

import glob
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from bench.data.tabular.frames import in_memory
from bench.fitting.key import files_in
from bench.plugins.calling import first_call_with
from bench.plugins.code import Code
from bench.plugins.dependencies import Usage, is_a_file
from bench.plugins.finding import find_code
from bench.plugins.importing import import_only, is_installed
from bench.support.errors import RunError


class Bundle:
    """Gathers the folder's files.

    Attributes:
        copies: each file's content or source, by its path in the folder.
        left_out: where the author has each file that is not copied, by the name that the paper file gives it.
        lacking: the names of all the files that a reader must be given apart.
        inputs: the names of the copied files that are no code, for the author to know of.
    """

    def __init__(self, copy_data: bool, usages: Sequence[Usage]) -> None:
        self._copy_data, self._usages = copy_data, usages
        self._folders: dict[tuple[str, Any], str] = {}
        self._data_files: set[Path] = set()
        self.copies: dict[str, bytes | Path] = {}
        self.left_out: dict[str, str] = {}
        self.lacking: list[str] = []
        self.inputs: list[str] = []

    def _folder(self, kind: str, identity: Any) -> str:
        number = sum(known == kind for known, _ in self._folders) + 1
        return self._folders.setdefault((kind, identity), f"{kind}/{number}")

    def _copy(self, path: Path, name: str) -> None:
        self.copies |= {str(PurePosixPath(name, inner)): file for inner, file in files_in(path).items()}

    def _leave_out(self, path: Path) -> str:
        name = path.name
        if self.left_out.get(name, str(path)) != str(path) or name in ("paper.yaml", "published.csv", "results.csv"):
            name = f"{self._folder('data', path)}/{name}"
        self.left_out[name] = str(path)
        self.lacking.append(name)
        return name

    def data(self, source: Any, name: str) -> Any:
        """How the paper file names a data set's file or table. It is copied only with copy_data=true."""
        if isinstance(source, bool | float | None):
            return source
        if not isinstance(source, str):
            return self._table(source, name)
        path = Path(source).expanduser().resolve()
        self._data_files.add(path)
        if not self._copy_data:
            return self._leave_out(path)
        if not path.exists():
            return self._parts(path)
        copy = f"{self._folder('data', path)}/{path.name}"
        self._copy(path, copy)
        if path.suffix == ".inter" and path.with_suffix(".item").is_file():
            self.copies[str(PurePosixPath(copy).with_suffix(".item"))] = path.with_suffix(".item")
        return copy

    def _table(self, table: Any, name: str) -> str:
        file = f"{self._folder('data', id(table))}/{name}.parquet"
        if self._copy_data:
            columns, buffer = in_memory(table), io.BytesIO()
            parquet.write_table(pa.table(columns.read(list(range(len(columns.header)))), columns.header), buffer)
            self.copies[file] = buffer.getvalue()
        else:
            self.lacking.append(file)
        return file

    def _parts(self, pattern: Path) -> str:
        folder = f"{self._folder('data', pattern)}/parts"
        matches = map(Path, sorted(glob.glob(str(pattern), recursive=True)))
        files = [path for path in matches if path.is_file() and not path.name.startswith(("_", "."))]
        root = os.path.commonpath([file.parent for file in files])
        self.copies |= {f"{folder}/{file.relative_to(root).as_posix()}": file for file in files}
        return folder

    def working_folder(self, code: Code) -> str:
        """The folder that stands for the one in which this code ran."""
        return self._folder("plugins", (code.digest, code.place))

    def has_files_of(self, code: Code) -> bool:
        return any(copy.startswith(f"{self.working_folder(code)}/") for copy in self.copies)

    def setting(self, code: Code, text: str, path: Path) -> str:
        """Copy the file or folder that a setting's text names, and return the text that leads to the copy."""
        if path.resolve() in self._data_files and not self._copy_data:
            return self._leave_out(path.resolve())
        if not code.is_plugin:
            copy = f"{self._folder('files', path.resolve())}/{path.resolve().name}"
        else:
            # A relative text stays as it is, since it may be a word that only happens to name a folder.
            if Path(text).is_absolute() or text.startswith("~") or ".." in Path(text).parts:
                text = f"{self._folder('files', path.resolve())}/{path.resolve().name}"
            copy = str(PurePosixPath(self.working_folder(code), Path(text).as_posix()))
        self._copy(path, copy)
        self.inputs.append(path.resolve().name)
        return text if code.is_plugin else copy

    def plugin(self, code: Code) -> str:
        """Copy what a plug-in loaded and opened, and return the reference that leads to the copy."""
        if code.root is None and all(map(is_installed, code.imported.modules)):
            return f"{code.module}:{code.name}"
        used = [code.imported, *(usage.dependencies for usage in self._usages if usage.place == code.place)]
        modules = {Path(path): record.module_names[path] for record in used for path in record.modules}
        entry = code.file or next(path for path, name in modules.items() if name == code.module)
        is_below = code.root is not None and code.root.is_relative_to(code.working_folder)
        base = code.working_folder if is_below else code.root or code.working_folder
        folder = self.working_folder(code)

        def place_of(path: Path) -> str | None:
            top = next((top for top in (base, code.working_folder) if path.is_relative_to(top)), None)
            return f"{folder}/{path.relative_to(top).as_posix()}" if top else None

        places = {}
        for path, name in modules.items():
            if not is_installed(str(path)):
                places[path] = place_of(path) or f"{folder}/{_file_of_module(name, path)}"
                self.copies[places[path]] = code.sources.get(str(path), path)
        for path in sorted({Path(path) for record in used for path, state in record.files.items() if is_a_file(state)}):
            self._opened(path, place_of(path))
        return f"{places[entry]}:{code.name}"

    def _opened(self, path: Path, place: str | None) -> None:
        if path in self.copies.values() or not path.is_file():
            return
        is_hidden = place is not None and any(part.startswith(".") for part in PurePosixPath(place).parts)
        is_private = is_hidden or (path.resolve() in self._data_files and not self._copy_data)
        if place is None or is_private:  # a hidden file, such as .env, may hold a secret
            self.lacking.append(place or path.name)
        else:
            self.copies[place] = path
            self.inputs.append(path.name)


def _file_of_module(name: str, path: Path) -> str:
    """Where a module from elsewhere goes, so that an import of its name finds it."""
    packages = name.split(".") if path.stem == "__init__" else name.split(".")[:-1]
    return "/".join([*packages, path.name])


def importable(code: Code) -> Code | None:
    """An object as the plug-in that its module would be. None if it has no module of its own."""
    if code.value is None:
        return code
    module = sys.modules.get(getattr(code.value, "__module__", ""))
    file, module_name = getattr(module, "__file__", None), getattr(module, "__name__", "")
    if not file or module_name == "__main__" or getattr(module, code.name, None) is not code.value:
        return None
    found = find_code(f"{module_name if is_installed(file) else file}:{code.name}")
    with suppress(RunError):
        return first_call_with(found, import_only, found)[1]
    return None
