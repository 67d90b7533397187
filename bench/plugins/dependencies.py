"""What users' code read while it ran, like a compiler's dependency file. A result holds while all of it does."""

import json
import os
import stat
import time
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from bench.support.digest import digest, file_digest
from bench.support.source_digests import library_release, syntax_digest

FILE_NAME = "dependencies.json"
MISSING, FOLDER, SPECIAL = "missing", "folder", "special"
_SETTLED_SECONDS = 2  # a file system's clock may be this coarse, so a younger file's times prove nothing


def stamp_of(path: str) -> str:
    """What can be told of a path without reading it: its kind, or a file's size and times."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return MISSING
    if stat.S_ISREG(status.st_mode):
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return FOLDER if stat.S_ISDIR(status.st_mode) else SPECIAL


def is_a_file(state: str) -> bool:
    return state not in (MISSING, FOLDER, SPECIAL)


@lru_cache(maxsize=1024)
def _settled_content(path: str, stamp: str) -> str:
    return file_digest(Path(path))


def content_of(path: str) -> str:
    """The digest of a file's bytes. A large file that many fits share is read once."""
    stamp = stamp_of(path)
    if not is_a_file(stamp):
        return stamp
    try:
        is_settled = time.time() - os.stat(path).st_ctime > _SETTLED_SECONDS
        return _settled_content(path, stamp) if is_settled else file_digest(Path(path))
    except OSError:
        return SPECIAL


def code_of(path: str) -> str:
    """A module's digest, which no comment changes. A compiled module counts by its bytes."""
    if not path.endswith(".py"):
        return content_of(path)
    try:
        return syntax_digest(Path(path).read_bytes())
    except OSError:
        return MISSING


def listing_of(path: str) -> str:
    try:
        return digest(sorted(name for name in os.listdir(path) if name != "__pycache__"))
    except OSError:
        return MISSING


def presence_of(path: str) -> str:
    return "there" if os.path.exists(path) else MISSING


def variable_of(name: str) -> str:
    """Only a digest is kept, since the value may be a secret."""
    return digest(name, os.environ[name]) if name in os.environ else MISSING


_PRESENT_STATE: dict[str, Callable[[str], str]] = {
    "libraries": library_release,
    "variables": variable_of,
    "lookups": presence_of,
    "mentioned": stamp_of,
    "listings": listing_of,
    "modules": code_of,
    "files": content_of,
}
PATH_KINDS = ("lookups", "mentioned", "listings", "modules", "files")


@dataclass(frozen=True)
class Dependencies:
    """Each mapping gives the state in which something was found.

    Attributes:
        modules: the users' modules that Python loaded, by path.
        files: the files that the code opened to read, or tried to.
        listings: the folders that it listed.
        mentioned: other paths that it named or asked about. A library may have read those in compiled code, unseen.
        lookups: the places where an import looked for a module.
        variables: the environment's variables that it read, by name.
        libraries: the installed libraries that were loaded, by name.
        module_names: the name under which each of `modules` was imported.
        is_complete: False where the code ran unwatched, so that nothing is known.
    """

    modules: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    listings: dict[str, str] = field(default_factory=dict)
    mentioned: dict[str, str] = field(default_factory=dict)
    lookups: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)
    module_names: dict[str, str] = field(default_factory=dict)
    is_complete: bool = True

    @property
    def content_digest(self) -> str:
        """Of what was read, wherever it lay."""
        contents = [sorted(states.values()) for states in (self.modules, self.files, self.listings)]
        by_name = sorted((self.module_names[path], state) for path, state in self.modules.items())
        return digest(contents, by_name, list(self.files.values()), self.variables, self.libraries)

    @property
    def has_paths(self) -> bool:
        return any(getattr(self, kind) for kind in PATH_KINDS)

    def still_hold(self) -> bool:
        return self.is_complete and all(
            present_state(name) == state
            for kind, present_state in _PRESENT_STATE.items()
            for name, state in getattr(self, kind).items()
        )

    def beyond(self, imported: "Dependencies") -> "Dependencies":
        """Less what importing the code used. Every command imports it anew, and has that in its keys."""
        rest = {
            kind: {name: state for name, state in getattr(self, kind).items() if known.get(name) != state}
            for kind in _PRESENT_STATE.keys() - {"mentioned"}
            for known in [getattr(imported, kind)]
        }
        return replace(self, **rest)  # type: ignore[arg-type]

    def with_paths(self, change: Callable[[str], str]) -> "Dependencies":
        changed = {
            kind: {change(path): state for path, state in getattr(self, kind).items()}
            for kind in (*PATH_KINDS, "module_names")
        }
        return replace(self, **changed)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Usage:
    """What one call of a plug-in used beyond its import. `place` is the plug-in's, from which its paths came."""

    place: str
    dependencies: Dependencies

    def holds_for(self, places: Collection[str]) -> bool:
        """A copy of the plug-in elsewhere would open other files, so paths count only where they were found."""
        is_in_place = self.place in places or not self.dependencies.has_paths
        return is_in_place and self.dependencies.still_hold()


def encode_usages(usages: list[Usage]) -> bytes:
    distinct = dict.fromkeys(json.dumps(asdict(usage)) for usage in usages)
    return f"[{','.join(distinct)}]".encode()


def decode_usages(content: bytes) -> list[Usage]:
    return [Usage(usage["place"], Dependencies(**usage["dependencies"])) for usage in json.loads(content)]
