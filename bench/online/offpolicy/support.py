"""How much of a policy lies where the log has nothing. No weighting can tell what that part would earn."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bench.online.offpolicy.impressions import Impressions
from bench.online.offpolicy.policies import Policy

_ROUNDING = 1e-6


class Unsupported(NamedTuple):
    """The policy's mean probability there, and in words an example or the cause."""

    share: float
    example: str


def _never_shown(policy: Policy, log: Impressions) -> tuple[np.ndarray, str]:
    """For each impression, the probability of the items that the log never has at its position."""
    entries = policy.probabilities.tocoo()
    width = len(policy.item_names)
    shown = pd.unique(log.position_codes.astype(np.int64) * width + log.items.codes)
    is_unshown = ~np.isin(policy.position_of[entries.row] * width + entries.col, shown)
    if not is_unshown.any():
        return np.zeros(len(log)), ""
    heaviest = np.argmax(entries.data * is_unshown)
    example = f"it never shows the item {policy.item_names[entries.col[heaviest]]!r}"
    if log.positions is not None:
        example += f" at position {log.positions.names[policy.position_of[entries.row[heaviest]]]}"
    return np.bincount(entries.row, entries.data * is_unshown, entries.shape[0])[policy.context_of], example


def _beyond_a_whole_choice(policy: Policy, log: Impressions, probabilities: np.ndarray) -> np.ndarray:
    """The same where the log shows all that the old policy could have: the propensities of those items add up to 1.

    That is so for an impression with a propensity of 1. If each user's chances stay the same throughout the log, it is
    also so for a user who has seen their whole choice at a position.
    """
    totals = np.asarray(policy.probabilities.sum(axis=1)).ravel()[policy.context_of]
    beyond = np.where(log.propensities >= 1 - _ROUNDING, totals - probabilities, 0)
    if log.users is None:
        return beyond
    occasions, _ = pd.factorize(log.users.codes.astype(np.int64) * log.position_count + log.position_codes)
    if np.bincount(occasions, log.propensities).max() < 1 - _ROUNDING:  # spares a large log the search for repeats
        return beyond
    showings, _ = pd.factorize(occasions * len(log.items.names) + log.items.codes)
    is_first = ~pd.Index(showings).duplicated()
    sums = np.bincount(occasions, log.propensities * is_first)
    differs_from_first = np.abs(log.propensities - log.propensities[is_first][showings]) > _ROUNDING
    if differs_from_first.any() or sums.max() > 1 + _ROUNDING:  # a user's chances vary, so a sum of 1 is an accident
        return beyond
    is_whole = sums > 1 - _ROUNDING
    within = np.bincount(occasions, probabilities * is_first)
    return np.maximum(beyond, np.where(is_whole[occasions], totals - within[occasions], 0))


def unsupported(policy: Policy, log: Impressions, probabilities: np.ndarray) -> Unsupported:
    """`probabilities` are the policy's, for the logged items."""
    never_shown, example = _never_shown(policy, log)
    share = float(np.maximum(never_shown, _beyond_a_whole_choice(policy, log, probabilities)).mean())
    return Unsupported(share if share > 1e-12 else 0.0, example or "its propensities leave no chance for those items")
