"""What can be asked of an A/B analysis."""

from typing import Annotated

from pydantic import Field

from bench.data.specs import FileFormat, OptionalSource, RequiredSource
from bench.support.spec import Names, Positive, Share


class AnalysisSettings(FileFormat):
    """The event log, and what to measure in it.

    Attributes:
        outcomes: columns or business metrics. None means every metric that the log allows.
        variant: the column of variants.
        user: the column of users.
        allocation: each variant's planned share of the units, if the shares are not equal.
        assignments: a table of users and their variants, which may hold users without an event.
        change_date: compares the times before and after it, in place of variants.
        end: when observation ended, if not with the log's last day.
        columns: for each role whose column has an unusual name, that name.
        long_click: the watched share from which a click is a long one.
        head_share: the share of the items, best-selling first, that are not in the long tail.
        power: the chance with which a `detectable` lift would be found.
    """

    path: RequiredSource
    outcomes: Names | None
    variant: str | None
    user: str | None
    control: str | None
    allocation: dict[str, Positive] | None
    assignments: OptionalSource
    change_date: str | None
    end: str | None
    columns: dict[str, str]
    long_click: Annotated[Positive, Field(le=1)]
    head_share: Share
    alpha: Share
    power: Share
