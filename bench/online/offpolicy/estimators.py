"""Estimators of a policy's mean reward. A weight is the policy's probability of the logged item over its propensity."""

from dataclasses import dataclass

import numpy as np

from bench.online.offpolicy.impressions import Impressions
from bench.stats.intervals import Estimate
from bench.stats.skewed import skewed_estimate


@dataclass(frozen=True, eq=False)
class Linear:
    """An estimate with what its interval needs. Two on one log can be subtracted, which pairs them.

    Attributes:
        influences: how far each impression moves the value. They add up to 0.
        slopes: how much further it would, for each unit of its reward.
    """

    value: float
    influences: np.ndarray
    slopes: np.ndarray

    def __sub__(self, other: "Linear") -> "Linear":
        return Linear(self.value - other.value, self.influences - other.influences, self.slopes - other.slopes)

    def estimate(self, log: Impressions, alpha: float) -> Estimate:
        """With an interval that is clustered by user, where the log has users."""
        lowest = highest = 0.0
        for reward in log.reward_range:
            influences = self.influences + self.slopes * (reward - log.rewards)
            lowest, highest = min(lowest, float(influences.min())), max(highest, float(influences.max()))
        return skewed_estimate(self.value, log.by_unit(self.influences), lowest, highest, alpha)


def _mean_of(terms: np.ndarray, weights: np.ndarray) -> Linear:
    value = float(terms.mean())
    return Linear(value, (terms - value) / len(terms), weights / len(terms))


def logged_mean(log: Impressions) -> Linear:
    """What the logging policy itself earned."""
    return _mean_of(log.rewards, np.ones(len(log)))


def ips(log: Impressions, weights: np.ndarray) -> Linear:
    return _mean_of(weights * log.rewards, weights)


def snips(log: Impressions, weights: np.ndarray, supported: float) -> Linear:
    """`supported` is the share of the policy that the log can speak for, and so the weights' true mean."""
    if not weights.any():
        return ips(log, weights)
    shares = weights / weights.sum()
    mean = float(shares @ log.rewards)
    return Linear(supported * mean, supported * shares * (log.rewards - mean), supported * shares)


def doubly_robust(log: Impressions, weights: np.ndarray, of_logged_item: np.ndarray, of_policy: np.ndarray) -> Linear:
    """The last two are a reward model's predictions for each impression."""
    return _mean_of(of_policy + weights * (log.rewards - of_logged_item), weights)
