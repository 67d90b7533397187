"""What an A/B analysis found. The fields are the keys of its JSON, and those that old releases lack have defaults."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from bench.support.documents import as_json_value

# A number, or None where it is not defined. NaN and infinity become None.
Figure = Annotated[float | None, BeforeValidator(as_json_value)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def to_dict(self) -> dict[str, Any]:
        return dict(as_json_value(self.model_dump()))


class Outliers(_Record):
    """So few `units` make this `share` of a lift."""

    units: int
    share: float


class Lift(_Record):
    """A variant against the control, on one outcome.

    Attributes:
        difference: the variant's value less the control's, with the interval from `low` to `high`.
        relative: the difference as a fraction of the control's value.
        test: the name of the test that gave `p`.
        detectable: the smallest difference that this sample would find with the analysis's power.
        made_by_few: set where a handful of units make most of the difference.
        p_adjusted: after Holm's correction for all the lifts of the analysis.
    """

    variant: str
    difference: Figure
    low: Figure
    high: Figure
    relative: Figure
    relative_low: Figure
    relative_high: Figure
    p: Figure
    test: str
    detectable: Figure
    relative_detectable: Figure
    made_by_few: Outliers | None = None
    p_adjusted: Figure = None


class Outcome(_Record):
    """One column or business metric. Its mappings are by variant.

    Attributes:
        left_out: the units for which it is not defined.
        p: of all variants being alike.
        lifts: one for each variant but the control.
    """

    name: str
    means: dict[str, Figure]
    intervals: dict[str, tuple[Figure, Figure]]
    left_out: dict[str, int]
    p: Figure
    lifts: list[Lift]


class SampleRatio(_Record):
    """Whether the variants' sizes fit their `planned` shares."""

    planned: dict[str, float]
    p: Figure
    mismatch: bool


class ABAnalysis(_Record):
    """All that an analysis found. `model_validate` loads a stored abtest.json.

    Attributes:
        log: the name of the log's file.
        unit: what is taken as independent.
        change_date: set where the variants are the times before and after it.
        sizes: each variant's count of units.
        sample_ratio: None unless it is an experiment with several variants.
        users_in_several_variants: they are left out.
        users_without_events: they are assigned to a variant, and count in it.
    """

    log: str
    unit: Literal["user", "row"]
    control: str
    change_date: str | None = None
    sizes: dict[str, int]
    sample_ratio: SampleRatio | None
    users_in_several_variants: int
    users_without_events: int
    alpha: float
    power: float
    outcomes: list[Outcome]

    @property
    def lifts(self) -> list[tuple[Outcome, Lift]]:
        """Every lift, with its outcome."""
        return [(outcome, lift) for outcome in self.outcomes for lift in outcome.lifts]

    def is_significant(self, lift: Lift) -> bool:
        """After Holm's correction."""
        return lift.p_adjusted is not None and lift.p_adjusted < self.alpha
