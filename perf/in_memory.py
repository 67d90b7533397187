"""`bench.evaluate` without MLflow: the same reading, checks and metrics."""

from collections.abc import Callable
from typing import Any

from bench.config.composer import Composer
from bench.config.settings import typed
from bench.jobs.evaluate import EvaluateSettings, plan_evaluations


def evaluator(**options: Any) -> Callable[[], dict[str, float]]:
    composer = Composer()
    settings = typed(EvaluateSettings, composer.command("evaluate", options.items()))

    def evaluate() -> dict[str, float]:
        (planned,) = plan_evaluations(settings, composer)
        return {label: result.value for label, result in planned.judgement.measure(planned.evidence).items()}

    return evaluate
