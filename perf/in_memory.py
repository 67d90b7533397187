"""`bench.evaluate` without MLflow: the same reading, checks and metrics."""

from collections.abc import Callable
from typing import Any

from bench.api.composition import Composer
from bench.api.evaluate import EvaluateSettings, plan_evaluations
from bench.api.overrides import from_mapping
from bench.api.settings import typed


def evaluator(**options: Any) -> Callable[[], dict[str, float]]:
    composer = Composer()
    settings = typed(EvaluateSettings, composer.command("evaluate", from_mapping(options)))

    def evaluate() -> dict[str, float]:
        (planned,) = plan_evaluations(settings, composer)
        return {label: result.value for label, result in planned.judgement.measure(planned.evidence).items()}

    return evaluate
