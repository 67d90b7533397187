"""A fit and its evaluations, once they are done."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bench.execution.planned import PlannedFit
from bench.fitting.artifacts import from_parquet
from bench.fitting.fit_task import Kept
from bench.tracking.records import StoredRun


@dataclass(frozen=True)
class Evaluation:
    """A fit's, or given lists', means and per-user values: its run in MLflow and that run's files."""

    run: StoredRun
    artifacts: dict[str, bytes]

    @property
    def metrics(self) -> dict[str, float]:
        """The means by label, such as ndcg@10, in the order in which they were asked for."""
        asked = self.run.params.get("metrics.names", "")
        labels = sorted(self.run.metrics, key=lambda label: asked.find(f'"{label}"'))
        return {label: self.run.metrics[label] for label in labels}

    @property
    def full_ranking(self) -> dict[str, float]:
        """With sampled candidates, the same ranking metrics among all items. Otherwise it is empty."""
        values = self.run.section("full_ranking")
        return {label: values[label] for label in self.metrics if label in values}

    @property
    def counts(self) -> dict[str, int]:
        """Of users, cold users, short lists and the like."""
        return self._whole_numbers("count")

    @property
    def undefined(self) -> dict[str, int]:
        """For each metric, the users or rows on which it is not defined."""
        return self._whole_numbers("undefined")

    @property
    def costs(self) -> dict[str, float]:
        """The seconds of each phase, and the peak memory."""
        return self.run.section("time") | self.run.section("memory")

    @cached_property
    def per_user(self) -> dict[str, np.ndarray]:
        """The column `user`, and a column for each metric. NaN marks a user who takes no part in it."""
        return from_parquet(self.artifacts["per_user.parquet"])

    def _whole_numbers(self, section: str) -> dict[str, int]:
        return {name: int(value) for name, value in sorted(self.run.section(section).items())}


@dataclass(frozen=True)
class Fit:
    """A model trained on a split with one seed.

    Attributes:
        run: its run in MLflow, whose files hold its lists, ranks and predictions. None if the store would not take it.
        reused: a stored fit served, and nothing was trained.
        evaluations: one for each planned evaluation, or none after an error.
        kept: the fitted model, if it was asked for.
    """

    planned: PlannedFit
    run: StoredRun | None
    reused: bool = False
    evaluations: tuple[Evaluation, ...] = ()
    error: str | None = None
    kept: Kept | None = None

    @property
    def evaluation(self) -> Evaluation:
        """The first, which for most commands is the only one."""
        return self.evaluations[0]

    @property
    def failure(self) -> str | None:
        """Its name with the last line of its error, if it has one."""
        if self.error is None:
            return None
        return f"{self.planned.description.name} failed: {self.error.strip().splitlines()[-1]}"
