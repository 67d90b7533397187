"""Finding the columns that a job needs among those that a table has."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from bench.support.errors import InputError, excerpt

_RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?$")


class MissingColumn(InputError):
    """A table lacks a column that is required."""


def normalized_heading(name: str) -> str:
    """A column's name without what people vary: `User ID`, `user_id` and `userId` are one name."""
    return re.sub(r"[\W_]+", "", _RECBOLE_TYPE.sub("", name).casefold())


@dataclass(frozen=True)
class Column:
    """How to recognise the column that plays one role.

    Attributes:
        names: The role's proper names.
        synonyms: Tried if no proper name is there. The user is told of such a guess.
        setting: The key by which the user names the column.
        numeric: Whether a guessed column is passed over if it holds text.
        last_resorts: Tried if no synonym is there either.
    """

    names: tuple[str, ...]
    synonyms: tuple[str, ...] = ()
    required: bool = False
    setting: str | None = None
    numeric: bool = False
    last_resorts: tuple[str, ...] = ()

    def named(self, name: str | None, setting: str) -> "Column":
        """This role as the user set it through `setting`; a column that was named must be there, and none is off."""
        if name is None:
            return replace(self, setting=setting)
        if name.lower() == "none" and not self.required:
            return ABSENT
        return Column((name,), required=True, setting=setting)

    def is_guess(self, heading: str) -> bool:
        return normalized_heading(heading) not in map(normalized_heading, self.names)

    @property
    def overruling(self) -> str:
        """The setting that overrules a guess, as a message shows it."""
        return f"{self.setting}=COLUMN" + ("" if self.required else " or none")

    def also(self, name: str | None) -> "Column":
        """This role with one more spelling, which wins over the others."""
        return self if name is None else replace(self, names=(name,), synonyms=(*self.names, *self.synonyms))

    def needed(self) -> "Column":
        return replace(self, required=True)

    def places(self, header: Sequence[str]) -> list[int]:
        """The places of the headings that fit best. More than one means that the header is ambiguous."""
        if self.names and header.count(self.names[0]) == 1:
            return [header.index(self.names[0])]
        for spellings in (self.names, self.synonyms, self.last_resorts):
            wanted = {normalized_heading(spelling) for spelling in spellings} - {""}
            places = [place for place, name in enumerate(header) if normalized_heading(name) in wanted]
            if places:
                return places
        return []


ABSENT = Column(())  # no column is looked for


def id_column(name: str, *synonyms: str) -> Column:
    """A role whose every name may also end in `_id`."""
    return Column((name, f"{name}_id"), tuple(f"{word}{end}" for word in synonyms for end in ("", "_id")))


USER = id_column("user", "customer", "reviewer", "visitor", "member", "client", "uid", "query", "qid")
ITEM = id_column("item", "movie", "product", "asin", "book", "isbn", "song", "track", "article", "iid", "doc")
ITEM = replace(ITEM, last_resorts=("artist", "artist_id", "business_id", "parent_asin", "anime_id", "game_id"))
RATING = Column(
    ("rating", "ratings"), ("stars", "overall", "score", "value", "weight"), numeric=True, last_resorts=("book_rating",)
)
TIMESTAMP = Column(
    ("timestamp",),
    ("time", "date", "datetime", "ts", "unix_review_time", "event_time", "created_at", "rated_at"),
    last_resorts=("t_dat",),
)


def match_columns(origin: str, header: Sequence[str], wanted: Mapping[str, Column]) -> dict[str, int]:
    """The place in `header` of each role that is there."""
    matched = {}
    for role, column in wanted.items():
        places = column.places(header)
        remedy = f"Name it with {column.setting}=COLUMN." if column.setting else "Rename the column."
        if len(places) > 1:
            rivals = " and ".join(excerpt(header[place]) for place in places[:3])
            raise InputError(f"{origin}: {rivals} could each be the {role} column. {remedy}")
        if places:
            matched[role] = places[0]
        elif column.required:
            near = get_close_matches(column.names[0], header, n=1)
            hint = f"Did you mean {excerpt(near[0])}?" if near else remedy
            headings = ", ".join(excerpt(name, 30) for name in header[:12])
            raise MissingColumn(f"{origin} has no column {excerpt(column.names[0])}; it has {headings}. {hint}")
    return matched
