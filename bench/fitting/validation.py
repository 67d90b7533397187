"""The `validate` callback. It lies apart, so that metrics are in a fit's key only where it can be called."""

from bench.algorithms.protocol import Validate
from bench.fitting.trained import Trained
from bench.metrics import ranking
from bench.metrics.evidence import Evidence

_K = 10


def validator(trained: Trained) -> Validate | None:
    """A function that gives the model's present nDCG on the validation part, if there is one."""
    validation = trained.split.validation
    if validation is None:
        return None

    def validate() -> float:
        outputs = trained.rank(validation, trained.split.trained, _K, everyone=False)
        return ranking.ndcg(Evidence(validation, outputs, _K)).value

    return validate
