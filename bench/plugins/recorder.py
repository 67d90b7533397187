"""Watching what a plug-in really loads, opens and asks for. It hooks into the process for good, so it is only for
a process that is the plug-in's own.
"""

import json
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import wraps
from importlib.machinery import ExtensionFileLoader, PathFinder, SourcelessFileLoader
from types import CodeType, FrameType
from typing import Any
from zipimport import zipimporter

from bench.plugins import dependencies as states
from bench.plugins.code import Code
from bench.plugins.dependencies import Dependencies
from bench.plugins.importing import harness_folders, is_installed, library_folders
from bench.support.source_digests import ADAPTED_LIBRARIES, syntax_digest

_OF_THE_SYSTEM = ("/proc/", "/sys/", "/dev/")
_CACHES = (".pyc", ".nbi", ".nbc")
# torch writes these in compiled code, unseen. One that is younger than the call is the plug-in's own checkpoint.
_CHECKPOINTS = (".pt", ".pth", ".ckpt", ".safetensors")
_IMPORT_MACHINERY = ("importlib._bootstrap", "importlib._bootstrap_external", "importlib.metadata", "zipimport")
_LONGEST_PATH = 1024
_STATE_OF = {
    "files": states.content_of,
    "listings": states.listing_of,
    "mentioned": states.stamp_of,
    "lookups": states.presence_of,
}


def _constants(program: CodeType) -> Iterator[str]:
    pending = list(program.co_consts)
    while pending:
        constant = pending.pop()
        if isinstance(constant, CodeType):
            pending += constant.co_consts
        elif isinstance(constant, tuple | frozenset):
            pending += constant
        elif isinstance(constant, str) and len(constant) < _LONGEST_PATH:
            yield constant


def _callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if frame.f_code.co_filename != __file__:
            yield frame
        frame = frame.f_back


class Recorder:
    """Call `start` before the plug-in is imported, and `finish` after its work."""

    def __init__(self, code: Code) -> None:
        self._code, self._pid = code, os.getpid()
        self._found, self._written, self._appended = Dependencies(), set[str](), set[str]()
        self.sources: dict[str, bytes] = {}
        self._busy, self._is_finished = threading.local(), False
        self._from_forks = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._started = time.time()
        self._loaded_before = set(sys.modules)
        # A plug-in that is itself installed counts by its files too: it is often reinstalled under one version.
        package = code.module.partition(".")[0]
        is_library = code.root is not None or package in ADAPTED_LIBRARIES
        self._installed_plugin = tuple(
            os.path.join(folder, package) + ending
            for folder in (() if is_library else library_folders())
            for ending in (os.sep, ".py")
        )

    def is_users(self, path: str) -> bool:
        return path.startswith(self._installed_plugin) or not is_installed(path)

    def start(self) -> None:
        sys.addaudithook(self._on_event)
        sys.meta_path.insert(0, self)
        # These raise no event. pyarrow, pandas and Polars pass each path through expanduser before they open it.
        usual_stat = os.stat
        os.stat = self._observed(os.stat, lambda path, *_: self._note("mentioned", path))
        for abilities in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if usual_stat in abilities:
                abilities.add(os.stat)
        os.path.expanduser = self._observed(os.path.expanduser, lambda path: self._note("mentioned", path))
        environment: Any = type(os.environ)
        environment.__getitem__ = self._observed(environment.__getitem__, self._note_variable)

    def _observed(self, function: Callable[..., Any], note: Callable[..., None]) -> Any:
        @wraps(function)
        def observed(*arguments: Any, **options: Any) -> Any:
            if arguments:
                self._unless_busy(note, *arguments)
            return function(*arguments, **options)

        return observed

    def _unless_busy(self, note: Callable[..., None], *arguments: Any) -> None:
        """Taking a note opens files itself."""
        if self._is_finished or getattr(self._busy, "is_set", False):
            return
        self._busy.is_set = True
        try:
            note(*arguments)
        finally:
            self._busy.is_set = False

    def _is_users_frame(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        return not file.startswith("<") and os.path.isabs(file) and self.is_users(file)

    def _is_for_the_user(self) -> bool:
        """Whether the user's code asked for this, itself or through a library, and not we or a library's import."""
        for frame in _callers():
            if self._is_users_frame(frame):
                return True
            is_import = frame.f_globals.get("__name__") in _IMPORT_MACHINERY
            if is_import or frame.f_code.co_filename.startswith(harness_folders()):
                return False
        return True  # a thread that was started on a library's function

    def _keep(self, kind: str, name: str, state: str) -> None:
        if kind == "written":
            self._written.add(name)
        elif kind == "appended":
            self._appended.add(name)
        else:
            getattr(self._found, kind).setdefault(name, state)
        if os.getpid() != self._pid:  # a data loader's worker, whose memory we never see
            self._from_forks.write(json.dumps([kind, name, state]).encode() + b"\n")

    def _path_of(self, given: Any) -> str | None:
        """The whole path, with links left in it, unless it can be no input of the user's."""
        if not isinstance(given, str | bytes | os.PathLike):
            return None
        path = os.path.abspath(os.fsdecode(given))
        is_cache = path.endswith(_CACHES) or "__pycache__" in path
        return None if is_cache or path.startswith(_OF_THE_SYSTEM) or not self.is_users(path) else path

    def _note(self, kind: str, given: Any) -> None:
        path = self._path_of(given)
        if path and path not in self._written and path not in getattr(self._found, kind) and self._is_for_the_user():
            self._keep(kind, path, _STATE_OF[kind](path))

    def _note_output(self, kind: str, given: Any) -> None:
        if path := self._path_of(given):
            self._keep(kind, path, "")

    def _note_variable(self, _: Any, name: Any) -> None:
        if isinstance(name, str | bytes) and self._is_for_the_user():
            self._keep("variables", os.fsdecode(name), "")

    def _note_open(self, path: Any, _: Any, flags: int) -> None:
        if not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self._note("files", path)
        if flags & (os.O_TRUNC | os.O_EXCL):
            self._note_output("written", path)
        elif flags & (os.O_WRONLY | os.O_RDWR):  # what is read back from it later is still an input
            self._note_output("appended", path)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._unless_busy(self._note_open, *arguments)
        elif event in ("sqlite3.connect", "ctypes.dlopen"):
            self._unless_busy(self._note, "files", arguments[0])
        elif event in ("os.listdir", "os.scandir"):
            self._unless_busy(self._note, "listings", "." if arguments[0] is None else arguments[0])
        elif event == "os.rename":
            self._unless_busy(self._note_output, "written", arguments[1])

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        """Python asks us first about every module. We only take notes, and leave the finding to it."""
        self._unless_busy(self._note_lookup, name, path)

    def _note_lookup(self, name: str, path: Any) -> None:
        """A module that appears in one of these places later would be imported in place of the present one."""
        callers = (frame for frame in _callers() if not frame.f_globals.get("__name__", "").startswith("importlib"))
        importer = next(callers)
        if not self._is_users_frame(importer) or name in sys.stdlib_module_names:
            return
        folders = [os.path.abspath(folder) for folder in path or [*sys.path, *self._code.other_folders]]
        for folder in filter(self.is_users, folders):
            stem = os.path.join(folder, name.rpartition(".")[2])
            for candidate in (f"{stem}.py", os.path.join(stem, "__init__.py")):
                self._keep("lookups", candidate, states.presence_of(candidate))
        if path is None and PathFinder.find_spec(name, folders) is None:
            self._keep("libraries", name, "")  # it may be installed later

    def note_module(self, name: str, path: str, source: bytes, program: CodeType) -> None:
        self._unless_busy(self._note_module, name, path, source, program)

    def _note_module(self, name: str, path: str, source: bytes, program: CodeType) -> None:
        self.sources[path] = source
        self._keep("modules", path, syntax_digest(source))
        self._keep("module_names", path, name)
        for text in _constants(program):
            for folder in (os.getcwd(), os.path.dirname(path)):
                named = os.path.join(folder, text)
                if os.path.isfile(named) and (whole := self._path_of(named)):
                    self._keep("mentioned", whole, states.stamp_of(whole))

    def _note_compiled_modules(self) -> None:
        for name in sys.modules.keys() - self._loaded_before:
            loader = getattr(sys.modules[name], "__dict__", {}).get("__loader__")
            if isinstance(loader, ExtensionFileLoader | SourcelessFileLoader):
                path = loader.path
            elif isinstance(loader, zipimporter):
                path = loader.archive
            else:
                continue
            path = os.path.abspath(path)
            if self.is_users(path):
                self._keep("modules", path, states.code_of(path))
                self._keep("module_names", path, name)

    def _is_own_output(self, path: str) -> bool:
        return path.endswith(_CHECKPOINTS) and (not os.path.exists(path) or os.path.getmtime(path) >= self._started)

    def finish(self) -> Dependencies:
        """What was used. The states of variables and libraries are left for the command's process to fill in."""
        self._is_finished = True
        self._from_forks.seek(0)
        for line in self._from_forks.read().splitlines():
            self._keep(*json.loads(line))
        self._note_compiled_modules()
        found = self._found
        files = {
            path: state
            for path, state in found.files.items()
            if path not in found.modules and not (states.is_a_file(state) and self._is_own_output(path))
        }
        settled = {*found.modules, *found.files, *self._written, *self._appended}
        above = [os.path.join(path, "") for path in (*found.modules, os.getcwd())]
        mentioned = {
            path: state
            for path, state in found.mentioned.items()
            if path not in settled
            and not any(known.startswith(os.path.join(path, "")) for known in above)
            and not (state == states.MISSING and os.path.exists(path))  # the plug-in made it
            and not (states.is_a_file(state) and self._is_own_output(path))
        }
        return replace(found, files=files, mentioned=mentioned)
