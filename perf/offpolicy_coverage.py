"""How often the intervals of `offpolicy` cover a known truth, in generated logs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bench.api.calling import settings_for
from bench.online.offpolicy.analysis import analyse
from bench.online.offpolicy.results import OffPolicyAnalysis
from bench.support.messages import silenced

_ITEMS = 8


@dataclass(frozen=True)
class World:
    """Two groups of users, who like opposite items. The new policy favours what the logging policy shows least.

    Attributes:
        rate: the mean chance of a click.
        skew: the logging policy's most likely item over its least likely one.
        loyalty: how much users differ in how readily they click, which links one user's impressions.
    """

    rows: int = 4_000
    users: int = 400
    rate: float = 0.1
    skew: float = 3
    loyalty: float = 0

    @property
    def logging(self) -> np.ndarray:
        chances = np.geomspace(self.skew, 1, _ITEMS)
        return chances / chances.sum()

    @property
    def policy(self) -> pd.DataFrame:
        return pd.DataFrame({"item": range(_ITEMS), "probability": self.logging[::-1]})

    @property
    def chances(self) -> np.ndarray:
        """Groups x items."""
        return self.rate * np.array([np.linspace(0.2, 2.2, _ITEMS), np.linspace(1.2, 0.4, _ITEMS)])

    @property
    def truth(self) -> float:
        return float(self.chances.mean(axis=0) @ self.policy["probability"])

    def log(self, seed: int) -> pd.DataFrame:
        generator = np.random.default_rng(seed)
        user = generator.integers(self.users, size=self.rows)
        group = generator.integers(2, size=self.users)[user]
        readiness = 1 + self.loyalty * generator.choice([-1, 1], self.users)[user]
        item = generator.choice(_ITEMS, self.rows, p=self.logging)
        click = generator.random(self.rows) < self.chances[group, item] * readiness
        columns = {"user": user, "item": item, "click": click.astype(int), "propensity": self.logging[item]}
        return pd.DataFrame(columns | {"group": np.array(["a", "b"])[group]})


WORLDS = {
    "Common clicks, mild weights": World(),
    "Rare clicks": World(rate=0.003),
    "Heavy weights": World(skew=100),
    "Rare clicks and heavy weights": World(rate=0.005, skew=100),
    "Few users, who differ": World(users=20, rate=0.2, loyalty=0.9),
}


def analysis_of(log: pd.DataFrame, policy: Any, **keys: Any) -> OffPolicyAnalysis:
    """What `offpolicy` finds, without a run in MLflow."""
    with silenced():
        return analyse(settings_for("offpolicy", {"overrides": (), "options": keys, "log": log, "policy": policy}))


def coverage(world: World, draws: int, **keys: Any) -> pd.Series:
    """For each estimator, the share of the logs whose interval holds the truth."""
    rows = [row for seed in range(draws) for row in analysis_of(world.log(seed), world.policy, **keys).estimates]
    covers = pd.Series([row.low <= world.truth <= row.high for row in rows], [row.estimator for row in rows])
    return covers.groupby(level=0, sort=False).mean()


if __name__ == "__main__":
    for name, world in WORLDS.items():
        print(name, coverage(world, 200, features=["group"]).to_dict(), flush=True)
