"""Running a function that uses someone's code. A plug-in gets a process of its own, which records what it uses."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

from bench.plugins import processes
from bench.plugins.code import Code
from bench.plugins.dependencies import Dependencies, Usage, variable_of
from bench.plugins.importing import imports_for, library_folders
from bench.plugins.processes import pack, shared_processes
from bench.plugins.recorder import Recorder
from bench.support.digest import digest
from bench.support.source_digests import library_release, library_version

# These compute for a plug-in too, though we have loaded them before it asks.
_LOADED_FOR_ALL = ("numpy", "scipy", "numba", "pandas", "pyarrow")


class Recorded(NamedTuple):
    """A function's value, and what the plug-in used meanwhile. `named` are the libraries that its modules name."""

    value: Any
    dependencies: Dependencies
    sources: dict[str, bytes]
    named: set[str]

    def usage(self, code: Code) -> Usage:
        """What was used beyond the import. Call it in the process that started the plug-in's."""
        return Usage(code.place, self.with_states().beyond(code.imported))

    def with_states(self) -> Dependencies:
        found = self.dependencies
        variables = {name: variable_of(name) for name in sorted(found.variables)}
        libraries = {name: library_release(name) for name in sorted(found.libraries)}
        return replace(found, variables=variables, libraries=libraries)


def _loaded_libraries() -> set[str]:
    return {
        name.partition(".")[0]
        for name, module in list(sys.modules.items())
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(library_folders())
    }


def _packages_named_in(module_names: list[str]) -> set[str]:
    named = set()
    for name in module_names:
        for value in getattr(sys.modules.get(name), "__dict__", {}).values():
            if isinstance(value, ModuleType):
                named.add(value.__name__)
            elif isinstance(value, type) or callable(value):
                named.add(str(getattr(value, "__module__", "")))
    return {name.partition(".")[0] for name in named}


def recorded(code: Code, function: Callable[..., Any], *arguments: Any) -> Recorded:
    """Call the function under a recorder. Only for a process that ends afterwards."""
    recorder = Recorder(code)
    with imports_for(code, recorder.is_users, recorder.note_module):
        recorder.start()
        value = function(*arguments)
        found = recorder.finish()
    loaded = _loaded_libraries()
    # Names that start with an underscore are the private parts of some other library.
    added = {name for name in loaded - processes.libraries_of_the_harness if not name.startswith("_")}
    named = loaded & {code.module.partition(".")[0], *_packages_named_in(list(found.module_names.values()))}
    named = (named | added & processes.SAFE_TO_PRELOAD) - {"bench"}
    libraries = dict.fromkeys([*found.libraries, *added, *named, *_LOADED_FOR_ALL], "")
    return Recorded(value, replace(found, libraries=libraries), recorder.sources, named)


def _call_apart(code: Code, function: Callable[..., Any], arguments: tuple[Any, ...], computes: bool) -> Recorded:
    libraries = [*code.libraries, code.module.partition(".")[0]] if code.root is None else code.libraries
    with shared_processes() as pool, pool.one_for(libraries, computes) as process:
        result: Recorded = process.call(pack(partial(recorded, code, function, *arguments)))
    return result


def call_with(code: Code, function: Callable[..., Any], *arguments: Any) -> tuple[Any, list[Usage]]:
    """The value of a function that loads `code`, and what that used if it is a plug-in."""
    if not code.is_plugin:
        with redirect_stdout(sys.stderr):
            return function(*arguments), []
    result = _call_apart(code, function, arguments, computes=True)
    return result.value, [result.usage(code)]


def first_call_with(code: Code, function: Callable[..., Any], *arguments: Any) -> tuple[Any, Code]:
    """The value of a function that only loads and inspects `code`, and the code with all that its import showed."""
    if not code.is_plugin:
        return call_with(code, function, *arguments)[0], code
    # An installed library's class comes with an adapter of ours, which needs our code for fits.
    result = _call_apart(code, function, arguments, computes=code.root is None)
    imported = result.with_states()
    return result.value, replace(
        code,
        digest=digest(code.module, code.name, imported.content_digest),
        libraries={name: library_version(name) for name in sorted(result.named)},
        imported=imported,
        sources=result.sources,
    )
