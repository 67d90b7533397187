"""A table of ratings, or of plain interactions."""

from bench.data.interactions import Interactions
from bench.data.specs import FileFormat, RatingsFileSpec
from bench.data.tabular.columns import ITEM, RATING, TIMESTAMP, USER
from bench.data.tabular.table import Source, Table, read_table
from bench.messages import say

_ROLES = {"user": USER.needed(), "item": ITEM.needed(), "rating": RATING, "timestamp": TIMESTAMP}


def interactions_of(table: Table) -> Interactions:
    return Interactions.from_columns(
        table.ids("user"),
        table.ids("item"),
        table.optional("rating", table.numbers),
        table.optional("timestamp", table.seconds),
    )


def read_known_layout(source: Source, header: tuple[str, ...] | None) -> Interactions:
    """A publisher's file, which has all four columns."""
    wanted = {role: column.needed() for role, column in _ROLES.items()}
    return interactions_of(read_table(source, wanted, FileFormat(header=header)))


def read_ratings(source: Source, spec: RatingsFileSpec) -> Interactions:
    wanted = {role: column.named(getattr(spec, role), f"dataset.{role}") for role, column in _ROLES.items()}
    table = read_table(source, wanted, spec, "dataset.")
    unused = [name for name in table.header if name and name not in table.headings.values()]
    absent = [role for role in _ROLES if role not in table]
    if unused and absent:
        say(
            f"{table.origin}: no {' or '.join(absent)} column was recognised among {', '.join(unused[:8])}. "
            f"If there is one, name it with {' or '.join(f'dataset.{role}=COLUMN' for role in absent)}."
        )
    return interactions_of(table)
