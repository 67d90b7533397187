"""Run the contract suite on a user's class."""

from dataclasses import dataclass
from typing import Any

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.fitting.contract import CHECKS, problem_with
from bench.plugins.calling import call_with
from bench.plugins.resolving import resolve_model
from bench.plugins.settings import ModelSpec
from bench.report.result import Result
from bench.support.errors import RunError
from bench.tracking.settings import CommandSettings


class CheckSettings(CommandSettings):
    algorithm: ModelSpec


@dataclass(frozen=True, repr=False)
class Checked(Result):
    """`checks` maps each check to None, or to what went wrong."""

    checks: dict[str, str | None]

    def _document(self) -> dict[str, Any]:
        return {"checks": self.checks}

    def _failure(self) -> str | None:
        first_check_with: dict[str, str] = {}
        for check, problem in self.checks.items():
            if problem:
                first_check_with.setdefault(problem, check)
        return "\n".join(f"{check}: {problem}" for problem, check in first_check_with.items()) or None

    def __str__(self) -> str:
        return "".join(f"{'FAILED' if problem else 'passed'}  {check}\n" for check, problem in self.checks.items())


def settings_of(config: Config, composer: Composer) -> CheckSettings:
    return composer.settings(CheckSettings, config)


def execute(settings: CheckSettings) -> Checked:
    """Each check of a plug-in runs in a process of its own, so a crash fails only that check."""
    model = resolve_model(settings.algorithm, settings.config_folders)
    if model.broken:
        return Checked({"can be imported": model.broken})
    checks: dict[str, str | None] = {}
    for check in CHECKS:
        try:
            problem, _ = call_with(model.code, problem_with, model, check)
        except RunError as crash:
            problem = str(crash)
        checks[check.replace("_", " ")] = problem
    return Checked(checks)
