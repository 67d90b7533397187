"""What an off-policy analysis found. The fields are the keys of its JSON."""

from pydantic import BaseModel, ConfigDict


class _Row(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Interval(_Row):
    value: float
    low: float | None
    high: float | None


class PolicyEstimate(Interval):
    policy: str
    estimator: str


class PolicyTest(_Row):
    """a less b. Without `b`, it is against the logging policy. Holm's correction runs over one estimator's tests."""

    a: str
    b: str | None
    estimator: str
    difference: float
    low: float | None
    high: float | None
    p: float | None
    p_adjusted: float | None


class Diagnostics(_Row):
    """How well the log can speak for a policy.

    Attributes:
        effective_sample_size: how many impressions of the policy itself would be as informative.
        mean_weight: 1 in expectation, less any unsupported share, if the propensities are right.
        mean_weight_is_off: it is too far from that to be chance.
        unsupported_share: of the policy's probability, on what the log could not show.
    """

    policy: str
    effective_sample_size: float
    largest_weight: float
    mean_weight: float
    mean_weight_is_off: bool
    unsupported_share: float


class OffPolicyAnalysis(_Row):
    """All that was found.

    Attributes:
        rewarded: the impressions whose reward is not 0.
        logging: the logging policy's own mean reward.
        read_first: the estimator to go by.
        explained: the share of the rewards' variance that the reward model explains, if one was fitted.
        features: the columns that this model used, beside the item and the position.
    """

    log: str
    reward: str
    impressions: int
    rewarded: int
    users: int | None
    alpha: float
    logging: Interval
    estimates: list[PolicyEstimate]
    tests: list[PolicyTest]
    diagnostics: list[Diagnostics]
    read_first: str
    explained: float | None
    features: list[str]
