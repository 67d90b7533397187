"""Run the contract suite on a user's class."""

import traceback
from dataclasses import dataclass
from typing import Any

from bench.config.composer import Composer
from bench.config.overrides import Settings
from bench.config.settings import Output, typed
from bench.errors import RunError
from bench.jobs.result import Result
from bench.running.contract import Contract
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
    contract = Contract(resolve_algorithm(typed(CheckSettings, config).algorithm, composer.folders))
    checks: dict[str, str | None] = {}
    for name, check in contract.checks().items():
        try:
            check()
            checks[name] = None
        except RunError as error:
            checks[name] = str(error)
        except Exception:
            checks[name] = traceback.format_exc()
    return Checked(checks)
