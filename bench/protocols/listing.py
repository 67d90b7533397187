"""The settings that say what a list may hold. They apply to a tested model and to final lists alike."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from bench.data.sources.source import DataSource, RatingsSource
from bench.data.specs import OptionalSource
from bench.protocols.split import Fallback
from bench.support.errors import InputError
from bench.support.spec import Names, Spec


def _none_as_text(value: Any) -> Any:
    return "none" if value is None else value


class ListRules(Spec):
    """Which items may be listed for whom.

    Attributes:
        repeats: True keeps a pair's repeated rows and lets lists hold seen items. False says that repeats are not
            judged, whatever the other keys are.
        exclude_seen: a user's known items are never recommended to them. None leaves it to `repeats`.
        relevant_events: the only events that count as hits, and that make an item seen.
        available: a file of the only items that may be recommended.
        fallback: whose list a user gets if a model cannot serve them.
    """

    repeats: bool | None
    exclude_seen: bool | None
    relevant_events: Names | None
    available: OptionalSource
    fallback: Annotated[Fallback, BeforeValidator(_none_as_text)]

    @property
    def excludes_seen(self) -> bool:
        return not self.repeats if self.exclude_seen is None else self.exclude_seen

    def source_of(self, source: DataSource) -> RatingsSource:
        """The source as these rules need it read. Raises InputError if its own keys contradict them."""
        ratings = source.as_ratings()
        if self.repeats:
            if self.exclude_seen:
                raise InputError("repeats=true lets lists hold seen items, so it does not go with exclude_seen=true.")
            if ratings.duplicates not in (None, "keep"):
                raise InputError(
                    f"repeats=true keeps a pair's rows apart, so it does not go with "
                    f"dataset.duplicates={ratings.duplicates}."
                )
            ratings = ratings.but(duplicates="keep")
        elif self.repeats is False and ratings.duplicates == "keep" and self.exclude_seen is False:
            raise InputError(
                "dataset.duplicates=keep with exclude_seen=false is repeats=true. Leave repeats=false out."
            )
        return ratings if self.relevant_events is None else ratings.judged_on(self.relevant_events)
