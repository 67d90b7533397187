"""Where in MLflow a study's evaluations go."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Filing:
    """How the runs of some evaluations are filed.

    Attributes:
        experiment: the command's.
        parent: the id of a comparison's or a tuning's run.
        name: in place of the fit's name.
        detail: follows the name, to tell these runs from their siblings.
        numbers_draws: tag each with its place among a model's splits and seeds, so that a paper's cell can be
            rebuilt from a whole set of them.
    """

    experiment: str
    tags: dict[str, Any] = field(default_factory=dict)
    parent: str | None = None
    name: str | None = None
    detail: str = ""
    numbers_draws: bool = False
