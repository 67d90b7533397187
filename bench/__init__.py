"""A benchmark harness for recommender systems.

The names in `__all__` are its public API. docs/architecture.md says how the packages fit together.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import bench.support.messages  # noqa: F401  # sets up the logger now, and not in the middle of a call
from bench.support.version import VERSION

if TYPE_CHECKING:
    from bench.api.analysing import abtest, check_algorithm, evaluate, offpolicy, runs, write_report
    from bench.api.training import compare, recommend, reproduce, run, similarity, tune
    from bench.commands.abtest import ABResult
    from bench.commands.check import Checked
    from bench.commands.evaluate import EvaluateResult
    from bench.commands.offpolicy import OffPolicyResult
    from bench.commands.reproduce import Reproduction
    from bench.commands.similarity import SimilarityResult
    from bench.commands.tune import TuneResult
    from bench.metrics import measures
    from bench.report.command_results import ComparisonResult as Comparison
    from bench.report.command_results import RunResult
    from bench.report.lists_result import RecommendResult
    from bench.report.writing import Report
    from bench.support.errors import InputError, RunError

__version__ = VERSION
__all__ = [
    "ABResult",
    "Checked",
    "Comparison",
    "EvaluateResult",
    "InputError",
    "OffPolicyResult",
    "RecommendResult",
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
    "offpolicy",
    "recommend",
    "reproduce",
    "run",
    "runs",
    "similarity",
    "tune",
    "write_report",
]

# Each name is imported on first use, from the first of these that has it, so that the command line starts quickly.
_MODULES = ("bench.support.errors", "bench.api.analysing", "bench.api.training")


def __getattr__(name: str) -> Any:
    if name == "measures":
        return import_module("bench.metrics.measures")
    if name in __all__:
        for module in map(import_module, _MODULES):
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module 'bench' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
