"""The global random generators of Python, NumPy and torch: seeded for a fit, and then put back as they were."""

import os
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np


class _AfterImport:
    """Calls a function as soon as torch has been imported."""

    def __init__(self, then: Callable[[ModuleType], None]) -> None:
        self._then = then

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "torch":
            return None
        later_finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = None
        for finder in later_finders:
            spec = finder.find_spec(name, path, target)
            if spec:
                break
        if spec and spec.loader:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_call(module: ModuleType) -> None:
                loader.exec_module = execute
                execute(module)
                self._then(module)

            loader.exec_module = execute_and_call
        return spec


@contextmanager
def with_torch(manage: Callable[[Any], AbstractContextManager[None]]) -> Iterator[None]:
    """Enter `manage(torch)` now or, if a model imports torch only while it trains, then."""
    with ExitStack() as stack:
        if "torch" in sys.modules:
            stack.enter_context(manage(sys.modules["torch"]))
        else:
            finder = _AfterImport(lambda torch: stack.enter_context(manage(torch)))
            sys.meta_path.insert(0, finder)
            stack.callback(sys.meta_path.remove, finder)
        yield


@contextmanager
def generators_restored() -> Iterator[None]:
    """What is drawn or seeded in the block does not touch the caller's streams of Python and NumPy."""
    of_python, of_numpy = random.getstate(), np.random.get_state(legacy=False)
    try:
        yield
    finally:
        random.setstate(of_python)
        np.random.set_state(of_numpy)


@contextmanager
def _torch_seeded(torch: Any, seed: int) -> Iterator[None]:
    """It also keeps torch from summing in an order that varies."""
    deterministic = torch.utils.deterministic
    mode_before = torch.get_deterministic_debug_mode()
    fill_before = deterministic.fill_uninitialized_memory
    gpus = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats itself only with this
    with torch.random.fork_rng(gpus):
        torch.manual_seed(seed)
        torch.set_deterministic_debug_mode("warn")
        deterministic.fill_uninitialized_memory = False
        try:
            yield
        finally:
            torch.set_deterministic_debug_mode(mode_before)
            deterministic.fill_uninitialized_memory = fill_before


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """In the block, all three generators start from this seed."""
    with generators_restored(), with_torch(lambda torch: _torch_seeded(torch, seed)):
        random.seed(seed)
        np.random.seed(seed)
        yield
