"""`bench.evaluate` without MLflow: the same reading, checks and metrics."""

from collections.abc import Callable
from typing import Any

from bench.commands.evaluate import EvaluateSettings, plan_evaluations
from bench.config.composer import Composer


def evaluator(**options: Any) -> Callable[[], dict[str, float]]:
    """A function that reads the files and gives the means. The settings are composed once, beforehand."""
    composer = Composer()
    settings = composer.settings(EvaluateSettings, composer.command("evaluate", options.items()))

    def evaluate() -> dict[str, float]:
        (planned,) = plan_evaluations(settings)
        return {label: result.value for label, result in planned.evaluator.measure(planned.evidence).items()}

    return evaluate
