"""A benchmark harness for recommender systems. The names in `__all__` are its public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "RunError",
    "abtest",
    "check_algorithm",
    "compare",
    "evaluate",
    "measures",
    "reproduce",
    "run",
    "similarity",
    "tune",
    "write_report",
]

if TYPE_CHECKING:
    from bench.errors import InputError, RunError
    from bench.jobs.abtest import abtest
    from bench.jobs.check import check_algorithm
    from bench.jobs.compare import compare
    from bench.jobs.evaluate import evaluate
    from bench.jobs.report import write_report
    from bench.jobs.reproduce import reproduce
    from bench.jobs.run import run
    from bench.jobs.similarity import similarity
    from bench.jobs.tune import tune
    from bench.metrics import measures

_HOMES = {
    "InputError": "errors",
    "RunError": "errors",
    "check_algorithm": "jobs.check",
    "write_report": "jobs.report",
}


def __getattr__(name: str) -> Any:
    """Each name is imported on first use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'bench' has no attribute '{name}'")
    if name == "measures":
        return import_module("bench.metrics.measures")
    return getattr(import_module(f"bench.{_HOMES.get(name, f'jobs.{name}')}"), name)


def __dir__() -> list[str]:
    return __all__
