"""From a name such as my_model.py:MyModel to the place of its code. Nothing is imported here."""

import os
import uuid
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from bench.plugins.code import Code
from bench.support.digest import digest
from bench.support.errors import InputError, MissingCode
from bench.support.source_digests import source_of


def find_code(reference: Any, folders: tuple[Path, ...] = (), working_folder: Path | None = None) -> Code:
    """Locate `file.py:Name`, `package.module:Name` or `package.module.Name`. Anything else is the object itself.

    Args:
        reference: the name, or a class or function.
        folders: where to look after the current folder.
        working_folder: the folder to run it in, if not the current one.
    """
    if not isinstance(reference, str):
        # An object's behaviour can hang on anything in memory, so it gets a digest that never repeats.
        return Code(getattr(reference, "__name__", type(reference).__name__), uuid.uuid4().hex, value=reference)
    where, _, name = reference.rpartition(":" if ":" in reference else ".")
    if reference.endswith(".py") or not where or not name.isidentifier():
        raise InputError(f"'{reference}' should name a class or function, as in my_model.py:MyModel.")
    folders = (working_folder or Path.cwd(), *folders)
    if where.endswith(".py"):
        return _in_file(where, name, folders)
    if not all(part.isidentifier() for part in where.split(".")):
        raise InputError(f"'{where}' is neither a .py file nor a module's name.")
    if where.startswith("bench."):
        source = source_of(where)
        return Code(name, digest(source.digest, name), where, working_folder=folders[0], libraries=source.libraries)
    return _in_module(where, name, folders)


def _in_file(where: str, name: str, folders: tuple[Path, ...]) -> Code:
    paths = (folder / Path(where).expanduser() for folder in folders)
    file = next((path.resolve() for path in paths if path.is_file()), None)
    if file is None:
        raise MissingCode(f"No such file: {where}")
    root = file.parent
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root = root.parent
    module = ".".join(file.with_suffix("").relative_to(root).parts).removesuffix(".__init__")
    others = tuple(dict.fromkeys([file.parent, *folders]))
    return Code(name, module=module, file=file, root=root, other_folders=others, working_folder=folders[0])


def _in_module(module: str, name: str, folders: tuple[Path, ...]) -> Code:
    """As with `python -m`, a module or regular package in the current folder wins over an installed one."""
    root = None
    for folder in folders:
        found = PathFinder.find_spec(module.partition(".")[0], [str(folder)])
        if found and found.origin:
            root = folder
            break
    return Code(name, module=module, root=root, other_folders=folders, working_folder=folders[0])


def python_files(folder: Path) -> Iterator[Path]:
    """The Python files that could be imported from a folder, the nearest first. Environments are passed over."""
    pending = [folder]
    while pending:
        try:
            entries = sorted(os.scandir(pending.pop(0)), key=lambda entry: entry.name)
        except OSError:
            continue
        if any(entry.name in ("pyvenv.cfg", "conda-meta", "workspace.json") for entry in entries):
            continue
        for entry in entries:
            if entry.is_dir(follow_symlinks=False) and entry.name.isidentifier():
                pending.append(Path(entry.path))
            elif entry.name.endswith(".py") and entry.is_file():
                yield Path(entry.path)
