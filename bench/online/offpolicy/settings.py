"""The settings of an off-policy analysis."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field

from bench.data.specs import FileFormat, LabelledSources, RequiredSource
from bench.support.spec import Names, Seed, Share, as_list

EstimatorName = Literal["ips", "snips", "dm", "dr"]
ESTIMATORS: tuple[EstimatorName, ...] = get_args(EstimatorName)


class OffPolicySettings(FileFormat):
    """The keys of the file's format are the log's. Those from `item` to `position` name its columns.

    Attributes:
        policy: each policy's file, by its label.
        features: the log's columns that the reward model may use, beside the item and the position.
        unsupported: what becomes of a policy that shows what the log never did.
        seed: of the reward model.
    """

    log: RequiredSource
    policy: Annotated[LabelledSources, Field(min_length=1, max_length=50)]
    estimators: Annotated[tuple[EstimatorName, ...], BeforeValidator(as_list), Field(min_length=1)] | None
    features: Names | None
    unsupported: Literal["refuse", "bound"]
    item: str | None
    reward: str | None
    propensity: str | None
    user: str | None
    position: str | None
    alpha: Share
    seed: Seed
