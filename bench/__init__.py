"""A benchmark harness for recommender systems. The names in `__all__` are its public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import bench.messages  # noqa: F401  # sets up the logger now, and not in the middle of a call
from bench.version import VERSION

__version__ = VERSION
__all__ = [
    "ABResult",
    "Checked",
    "Comparison",
    "EvaluateResult",
    "InputError",
    "Report",
    "Reproduction",
    "RunError",
    "RunResult",
    "SimilarityResult",
    "TuneResult",
    "abtest",
    "check_algorithm",
    "compare",
    "evaluate",
    "measures",
    "reproduce",
    "run",
    "runs",
    "similarity",
    "tune",
    "write_report",
]

if TYPE_CHECKING:
    from bench.api.analysing import abtest, check_algorithm, evaluate, runs, write_report
    from bench.api.training import compare, reproduce, run, similarity, tune
    from bench.errors import InputError, RunError
    from bench.jobs.abtest import ABResult
    from bench.jobs.check import Checked
    from bench.jobs.conclusion import Comparison
    from bench.jobs.evaluate import EvaluateResult
    from bench.jobs.report import Report
    from bench.jobs.reproduce import Reproduction
    from bench.jobs.run import RunResult
    from bench.jobs.similarity import SimilarityResult
    from bench.jobs.tune import TuneResult
    from bench.metrics import measures

# Each name is imported on first use, from the first of these that has it, so that the command line starts quickly.
_HOMES = ("errors", "api.analysing", "api.training")


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'bench' has no attribute '{name}'")
    if name == "measures":
        return import_module("bench.metrics.measures")
    return next(getattr(module, name) for home in _HOMES if hasattr(module := import_module(f"bench.{home}"), name))


def __dir__() -> list[str]:
    return __all__
