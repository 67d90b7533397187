"""Run the contract suite on a user's class."""

from dataclasses import dataclass
from typing import Any

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import Output, typed
from bench.errors import RunError
from bench.jobs.result import Result
from bench.plugins.calling import call_with
from bench.running.contract import CHECKS, problem_with
from bench.running.resolving import resolve_algorithm


class CheckSettings(Output):
    algorithm: dict[str, Any]


@dataclass(frozen=True, repr=False)
class Checked(Result):
    """`checks` maps each check to None, or to what went wrong."""

    checks: dict[str, str | None]

    def _document(self) -> dict[str, Any]:
        return {"checks": self.checks}

    def _failure(self) -> str | None:
        by_problem = {problem: name for name, problem in reversed(self.checks.items()) if problem}
        return "\n".join(f"{name}: {problem}" for problem, name in by_problem.items()) or None

    def __str__(self) -> str:
        return "".join(f"{'FAILED' if problem else 'passed'}  {name}\n" for name, problem in self.checks.items())


def run_contract(config: Settings, composer: Composer) -> Checked:
    algorithm = resolve_algorithm(typed(CheckSettings, config).algorithm, composer.folders)
    if algorithm.broken:
        return Checked({"can be imported": algorithm.broken})
    checks: dict[str, str | None] = {}
    for check in CHECKS:
        try:
            problem = call_with(algorithm.code, problem_with, algorithm, check)[0]
        except RunError as crash:
            problem = str(crash)
        checks[check.replace("_", " ")] = problem
    return Checked(checks)
