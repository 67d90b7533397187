"""From a log and some policies to estimates, tests and diagnostics."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import PurePath
from typing import Any

import numpy as np

from bench.online.offpolicy import estimators
from bench.online.offpolicy.estimators import Linear
from bench.online.offpolicy.impressions import Impressions, read_impressions
from bench.online.offpolicy.policies import Policy, read_policy
from bench.online.offpolicy.results import Diagnostics, Interval, OffPolicyAnalysis, PolicyEstimate, PolicyTest
from bench.online.offpolicy.reward_model import RewardModel
from bench.online.offpolicy.settings import ESTIMATORS, OffPolicySettings
from bench.online.offpolicy.support import unsupported
from bench.stats.holm import holm
from bench.stats.intervals import Estimate
from bench.stats.skewed import skewed_estimate
from bench.support.documents import as_json_value
from bench.support.errors import InputError
from bench.support.messages import say

MOST_ROWS_FOR_A_MODEL = 1_000_000  # unless dm or dr is asked for
_WITH_A_MODEL = {"dm", "dr"}
_ALPHA_OF_THE_MEAN_WEIGHT = 0.001
_WORTHWHILE_MODEL = 0.01  # the share of the rewards' variance that it explains


@dataclass(frozen=True, eq=False)
class _Weighed:
    """A policy with its weight for each impression, and the share of it that the log cannot speak for."""

    policy: Policy
    weights: np.ndarray
    unsupported: float


def _weighed(label: str, log: Impressions, settings: OffPolicySettings) -> _Weighed:
    policy = read_policy(settings.policy[label], log, settings)
    probabilities = policy.of_logged_items(log)
    gap = unsupported(policy, log, probabilities)
    if gap.share and settings.unsupported == "refuse":
        raise InputError(
            f"{label} puts {100 * gap.share:.3g}% of its probability where the log has none: {gap.example}. The log "
            "cannot tell what that would earn. unsupported=bound gives the range from the lowest reward to the highest."
        )
    weights = probabilities / log.propensities
    if not (weights.any() or gap.share):
        raise InputError(f"{label} never shows what the log showed to the same user, so the log says nothing of it.")
    return _Weighed(policy, weights, gap.share)


def _chosen_estimators(settings: OffPolicySettings, log: Impressions, has_gaps: bool) -> list[str]:
    asked = settings.estimators
    if asked is None:
        is_large = len(log) > MOST_ROWS_FOR_A_MODEL and not settings.features
        if is_large:
            say("The log is large, so dm and dr are left out. 'estimators=[ips,snips,dm,dr]' adds them.")
        asked = ("ips", "snips") if is_large or has_gaps else ESTIMATORS
    if has_gaps and _WITH_A_MODEL.intersection(asked):
        raise InputError("Where the log has nothing, dm and dr would only guess. Give 'estimators=[ips,snips]'.")
    if settings.features and not _WITH_A_MODEL.intersection(asked):
        raise InputError("features are for the reward model of dm and dr, and neither is estimated here.")
    if log.unused and not settings.features and _WITH_A_MODEL.intersection(asked):
        say(f"features=[COLUMN] lets the reward model use any of {', '.join(log.unused[:8])}.")
    return [name for name in ESTIMATORS if name in asked]


def _diagnostics(label: str, weighed: _Weighed, log: Impressions) -> Diagnostics:
    weights, size = weighed.weights, len(log)
    mean, largest = float(weights.mean()), float(weights.max())
    possible = max(largest, weighed.policy.probabilities.max() / log.propensities.min())
    excess = skewed_estimate(
        mean - (1 - weighed.unsupported),
        log.by_unit((weights - mean) / size),
        lowest=-mean / size,
        highest=possible / size,
        alpha=_ALPHA_OF_THE_MEAN_WEIGHT,
    )
    return Diagnostics(
        policy=label,
        effective_sample_size=float(weights.sum() ** 2 / (weights @ weights)) if largest else 0,
        largest_weight=largest,
        mean_weight=mean,
        mean_weight_is_off=abs(excess.value) > 0.002 and excess.p < _ALPHA_OF_THE_MEAN_WEIGHT,  # beyond rounding
        unsupported_share=weighed.unsupported,
    )


def _bounded(estimate: Estimate, share: float, rivals_share: float, log: Impressions) -> Estimate:
    """Widened by the most and the least that the unsupported shares could earn. The value takes the least."""
    if not (share or rivals_share):
        return estimate
    lowest, highest = log.reward_range
    return Estimate(
        estimate.value + (share - rivals_share) * lowest,
        estimate.low + share * lowest - rivals_share * highest,
        estimate.high + share * highest - rivals_share * lowest,
        math.nan,
    )


def _fields(estimate: Estimate, log: Impressions) -> dict[str, Any]:
    """A mean reward lies within the rewards' range, though an estimate of it may not."""
    lowest, highest = log.reward_range
    low, high = np.clip([estimate.low, estimate.high], min(lowest, estimate.value), max(highest, estimate.value))
    return dict(as_json_value({"value": estimate.value, "low": low, "high": high}))


def _tests(
    name: str, linear: dict[str, Linear], policies: dict[str, _Weighed], log: Impressions, alpha: float
) -> Iterator[PolicyTest]:
    pairs: list[tuple[str, str | None]] = [*((label, None) for label in linear), *combinations(linear, 2)]
    tests = []
    for a, b in pairs:
        difference = linear[a] - (estimators.logged_mean(log) if b is None else linear[b])
        rivals_share = 0 if b is None else policies[b].unsupported
        tests.append(_bounded(difference.estimate(log, alpha), policies[a].unsupported, rivals_share, log))
    for (a, b), test, p_adjusted in zip(pairs, tests, holm([test.p for test in tests]), strict=True):
        figures = {"difference": test.value, "low": test.low, "high": test.high, "p": test.p, "p_adjusted": p_adjusted}
        yield PolicyTest(a=a, b=b, estimator=name, **as_json_value(figures))


def _read_first(names: Sequence[str], model: RewardModel | None, diagnostics: Sequence[Diagnostics]) -> str:
    """dr, if its model has learnt something or the propensities are in doubt. Otherwise it only adds noise to snips."""
    is_in_doubt = any(row.mean_weight_is_off for row in diagnostics)
    prefers_dr = model is not None and (model.explained >= _WORTHWHILE_MODEL or is_in_doubt)
    order = ("dr", "snips", "ips", "dm") if prefers_dr else ("snips", "dr", "ips", "dm")
    return next(name for name in order if name in names)


def analyse(settings: OffPolicySettings) -> OffPolicyAnalysis:
    """Raises InputError for a bad file, and for a policy that the log cannot speak for."""
    log, alpha = read_impressions(settings), settings.alpha
    policies = {label: _weighed(label, log, settings) for label in settings.policy}
    names = _chosen_estimators(settings, log, has_gaps=any(one.unsupported for one in policies.values()))
    model = RewardModel(log, settings.seed) if _WITH_A_MODEL.intersection(names) else None
    predicted = {label: model.under(one.policy) for label, one in policies.items()} if model else {}

    def linear_of(name: str, label: str) -> Linear:
        weighed = policies[label]
        if model and name in _WITH_A_MODEL:
            return estimators.doubly_robust(log, weighed.weights, model.logged, predicted[label])
        if name == "snips":
            return estimators.snips(log, weighed.weights, 1 - weighed.unsupported)
        return estimators.ips(log, weighed.weights)

    estimates, tests = [], list[PolicyTest]()
    for name in names:
        linear = {label: linear_of(name, label) for label in policies}
        for label, weighed in policies.items():
            estimate = _bounded(linear[label].estimate(log, alpha), weighed.unsupported, 0, log)
            if name == "dm":  # only dr can show how wrong its model is, so it gets dr's interval, stretched to hold it
                value = float(predicted[label].mean())
                estimate = replace(estimate, value=value, low=min(estimate.low, value), high=max(estimate.high, value))
            estimates.append(PolicyEstimate(policy=label, estimator=name, **_fields(estimate, log)))
        if name != "dm":
            tests += _tests(name, linear, policies, log, alpha)
    diagnostics = [_diagnostics(label, weighed, log) for label, weighed in policies.items()]
    return OffPolicyAnalysis(
        log=PurePath(log.origin).name,
        reward=log.reward,
        impressions=len(log),
        rewarded=int(np.count_nonzero(log.rewards)),
        users=None if log.users is None else len(log.users.names),
        alpha=alpha,
        logging=Interval(**_fields(estimators.logged_mean(log).estimate(log, alpha), log)),
        estimates=estimates,
        tests=tests,
        diagnostics=diagnostics,
        read_first=_read_first(names, model, diagnostics),
        explained=model.explained if model else None,
        features=list(log.features),
    )
