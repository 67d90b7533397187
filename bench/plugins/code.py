"""A class or function that a command names, and where it lies."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.plugins.dependencies import Dependencies


@dataclass(frozen=True, eq=False)
class Code:
    """One of ours, a plug-in, or an object that a Python caller passed.

    Attributes:
        name: of the class or function.
        digest: of all that is known, before it runs, to decide what it does. A plug-in has one once it is imported.
        module: its module's full name.
        file: its module's file, unless that is installed.
        root: the folder that holds that module or its top package. Imports look there first.
        other_folders: where imports look when Python finds nothing, such as the current folder.
        working_folder: the current folder while it runs.
        libraries: the version of each installed library that it names.
        imported: what importing it used.
        sources: the text of each module at that time, by path. A later edit does not reach this command.
        value: the object itself, if it was not given by name.
    """

    name: str
    digest: str = ""
    module: str = ""
    file: Path | None = None
    root: Path | None = None
    other_folders: tuple[Path, ...] = ()
    working_folder: Path = field(default_factory=Path.cwd)
    libraries: dict[str, str] = field(default_factory=dict)
    imported: Dependencies = field(default_factory=Dependencies)
    sources: dict[str, bytes] = field(default_factory=dict)
    value: Any = None

    @property
    def built_in(self) -> bool:
        return self.file is None and self.module.startswith("bench.")

    @property
    def is_plugin(self) -> bool:
        """Whether it is imported by name and is not ours, so that it runs in a process of its own."""
        return self.value is None and not self.built_in

    @property
    def place(self) -> str:
        """All that decides where its relative paths and its imports lead. Empty for our own code."""
        if not self.is_plugin:
            return ""
        return "\n".join(map(str, (self.file, self.working_folder, *self.other_folders)))
