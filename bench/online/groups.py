"""The groups of an event log that are compared: its variants, or the times before and after a date."""

from dataclasses import dataclass, field

import numpy as np

from bench.data.ids import Ids, index_together
from bench.data.specs import FileFormat
from bench.data.spelling import check_spelling
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import NO_VALUE, Table
from bench.online.events import ROLES, EventLog
from bench.support.errors import InputError

MAX_VARIANTS = 100


@dataclass(frozen=True, eq=False)
class Group:
    """A variant, or a period. A unit is a user or, in a log without users, a row.

    Attributes:
        rows: its rows of the log.
        units: its units, in ascending order.
        unit_of_row: for each of its rows, an index into `units`.
        ends_at: when observation of this group ended, if not with the log's.
    """

    name: str
    rows: np.ndarray
    units: np.ndarray
    unit_of_row: np.ndarray
    ends_at: float | None = None

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Each unit's sum of a column of the log."""
        return np.bincount(self.unit_of_row, values[self.rows], len(self.units))


@dataclass(frozen=True)
class Grouping:
    """A log's groups.

    Attributes:
        one_row_each: no unit has more than one row.
        mixed_users: the ids of the users in several variants, who are in no group.
        users_without_events: how many users only the assignments have.
    """

    groups: list[Group]
    one_row_each: bool
    mixed_users: list[str] = field(default_factory=list)
    users_without_events: int = 0


def _group(
    name: str,
    rows: np.ndarray,
    user_of_row: np.ndarray | None,
    is_member: np.ndarray | None = None,
    ends_at: float | None = None,
) -> Group:
    """Without the mask `is_member`, the group's users are those of its rows."""
    if user_of_row is None:
        return Group(name, rows, rows, np.arange(len(rows)), ends_at)
    if is_member is None:
        is_member = np.bincount(user_of_row[rows]) > 0
    unit_of_user = np.cumsum(is_member, dtype=np.int32) - 1
    return Group(name, rows, np.flatnonzero(is_member), unit_of_user[user_of_row[rows]], ends_at)


def _user_of_row(log: EventLog) -> np.ndarray | None:
    if "user" not in log.table:
        return None
    (user_of_row,), _ = index_together(log.table.ids("user"))
    return user_of_row


def _is_one_row_each(user_of_row: np.ndarray | None) -> bool:
    return user_of_row is None or bool(np.bincount(user_of_row).max() == 1)


def as_one_group(log: EventLog) -> Grouping:
    """The whole log as the group `all`."""
    user_of_row = _user_of_row(log)
    return Grouping([_group("all", np.arange(len(log)), user_of_row)], _is_one_row_each(user_of_row))


def before_and_after(log: EventLog, change_date: float) -> Grouping:
    """The groups `before` and `after` a time in seconds. A user may be in both."""
    user_of_row = _user_of_row(log)
    is_before = log["timestamp"] < change_date
    if is_before.all() or not is_before.any():
        side = "before" if is_before.any() else "after"
        raise InputError(f"Every event lies {side} the change_date. Choose one within the log.")
    before = _group("before", np.flatnonzero(is_before), user_of_row, ends_at=change_date)
    after = _group("after", np.flatnonzero(~is_before), user_of_row)
    return Grouping([before, after], _is_one_row_each(user_of_row))


def _variants(table: Table) -> Ids:
    labels = table.labels("variant")
    if table.format.ids == "text":
        return labels
    return table.without_missing("variant", labels, NO_VALUE - {"None"})  # a usual name for the control


def _variant_indices(columns: list[Ids]) -> tuple[list[np.ndarray], np.ndarray]:
    indices, names = index_together(*columns)
    if len(names) > MAX_VARIANTS:
        raise InputError(f"There are {len(names):,} variants, and the limit is {MAX_VARIANTS}. Is it the right column?")
    folded = [name.casefold() for name in names]
    if twins := [name for name in names if folded.count(name.casefold()) > 1]:
        raise InputError(f"The variants {twins[0]!r} and {twins[1]!r} differ only in case. Spell each variant one way.")
    return indices, names


def by_variant(log: EventLog, assignments: Source | None, format: FileFormat) -> Grouping:
    """A group for each variant of the log or of the `assignments`. Users in two variants belong to neither."""
    if "user" not in log.table:
        if assignments is not None:
            raise InputError("assignments needs a user column in the log. Name it with user=COLUMN.")
        return _rows_by_variant(log)
    tables = {"the log": log.table}
    if assignments is not None:
        wanted = {role: ROLES[role].also(log.table.headings.get(role)).needed() for role in ("user", "variant")}
        tables["the assignments"] = read_table(assignments, wanted, format.but(header=None))
    user_columns = {origin: table.ids("user") for origin, table in tables.items()}
    check_spelling("user", {origin: ids.names for origin, ids in user_columns.items()}, format.ids, "ids")
    users_by_table, user_ids = index_together(*user_columns.values())
    user_of_row = users_by_table[0]

    names, belongs = _memberships(list(tables.values()), users_by_table, len(user_ids))
    variant_counts = belongs.sum(axis=0)
    is_unassigned = variant_counts == 0
    log.table.refuse("user", is_unassigned[user_of_row], "has no variant in the assignments. Add the user there")
    belongs &= variant_counts == 1

    groups = []
    for name, is_member in zip(names, belongs, strict=True):
        if not is_member.any():
            raise InputError(
                f"Every user of the variant {name!r} is in another variant too, so users cannot be the unit."
            )
        groups.append(_group(name, np.flatnonzero(is_member[user_of_row]), user_of_row, is_member))
    return Grouping(
        groups,
        _is_one_row_each(user_of_row),
        mixed_users=user_ids[variant_counts > 1].tolist(),
        users_without_events=int((np.bincount(user_of_row, minlength=len(user_ids)) == 0).sum()),
    )


def _rows_by_variant(log: EventLog) -> Grouping:
    (variant_of_row,), names = _variant_indices([_variants(log.table)])
    groups = [_group(name, np.flatnonzero(variant_of_row == variant), None) for variant, name in enumerate(names)]
    return Grouping(groups, one_row_each=True)


def _memberships(
    tables: list[Table], users_by_table: list[np.ndarray], user_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The variants' names, and variants x users: whether any table puts the user in the variant."""
    labelled = [index for index, table in enumerate(tables) if "variant" in table]
    variants_by_table, names = _variant_indices([_variants(tables[index]) for index in labelled])
    belongs = np.zeros((len(names), user_count), dtype=bool)
    for index, variant_of_row in zip(labelled, variants_by_table, strict=True):
        belongs[variant_of_row, users_by_table[index]] = True
    return names, belongs
