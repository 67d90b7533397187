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
    """A unit is a user or, in a log without users, a row. `unit_of_row` indexes `units`.

    `ends_at` is when observation of this group ended, if not with the log's.
    """

    name: str
    rows: np.ndarray
    units: np.ndarray
    unit_of_row: np.ndarray
    ends_at: float | None = None

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Each unit's sum of a column of the log."""
        return np.bincount(self.unit_of_row, values[self.rows], len(self.units))


@dataclass
class Grouping:
    groups: list[Group]
    one_row_each: bool
    mixed_users: list[str] = field(default_factory=list)
    users_without_events: int = 0


def _group(
    name: str,
    rows: np.ndarray,
    users: np.ndarray | None,
    members: np.ndarray | None = None,
    ends_at: float | None = None,
) -> Group:
    if users is None:
        return Group(name, rows, rows, np.arange(len(rows)), ends_at)
    members = np.bincount(users[rows]) > 0 if members is None else members
    return Group(name, rows, np.flatnonzero(members), (np.cumsum(members, dtype=np.int32) - 1)[users[rows]], ends_at)


def _user_indices(log: EventLog) -> np.ndarray | None:
    return index_together(log.table.ids("user"))[0][0] if "user" in log.table else None


def _is_one_row_each(users: np.ndarray | None) -> bool:
    return users is None or bool(np.bincount(users).max() == 1)


def as_one_group(log: EventLog) -> Grouping:
    users = _user_indices(log)
    return Grouping([_group("all", np.arange(len(log)), users)], _is_one_row_each(users))


def before_and_after(log: EventLog, change_date: float) -> Grouping:
    users, is_before = _user_indices(log), log["timestamp"] < change_date
    if is_before.all() or not is_before.any():
        raise InputError(
            f"Every event lies {'before' if is_before.any() else 'after'} the change_date. Choose one within the log."
        )
    before = _group("before", np.flatnonzero(is_before), users, ends_at=change_date)
    return Grouping([before, _group("after", np.flatnonzero(~is_before), users)], _is_one_row_each(users))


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
    """Users who appear in two variants belong to neither."""
    if "user" not in log.table:
        if assignments is not None:
            raise InputError("assignments needs a user column in the log. Name it with user=COLUMN.")
        (of_rows,), names = _variant_indices([_variants(log.table)])
        return Grouping(
            [_group(name, np.flatnonzero(of_rows == number), None) for number, name in enumerate(names)],
            True,
        )
    tables = [log.table]
    if assignments is not None:
        headings = log.table.headings
        wanted = {role: ROLES[role].also(headings.get(role)).needed() for role in ("user", "variant")}
        tables.append(read_table(assignments, wanted, format.but(header=None)))
    columns = [table.ids("user") for table in tables]
    check_spelling(
        "user",
        dict(zip(("the log", "the assignments"), (ids.names for ids in columns), strict=False)),
        format.ids,
        "ids",
    )
    users, user_ids = index_together(*columns)
    labelled = [number for number, table in enumerate(tables) if "variant" in table]
    variants, names = _variant_indices([_variants(tables[number]) for number in labelled])
    belongs = np.zeros((len(names), len(user_ids)), dtype=bool)
    for number, of_rows in zip(labelled, variants, strict=True):
        belongs[of_rows, users[number]] = True
    memberships = belongs.sum(axis=0)
    log.table.refuse("user", (memberships == 0)[users[0]], "has no variant in the assignments. Add the user there")
    belongs &= memberships == 1
    if len(emptied := names[~belongs.any(axis=1)]):
        raise InputError(
            f"Every user of the variant {emptied[0]!r} is in another variant too, so users cannot be the unit."
        )
    groups = [
        _group(name, np.flatnonzero(members[users[0]]), users[0], members)
        for name, members in zip(names, belongs, strict=True)
    ]
    silent = int((np.bincount(users[0], minlength=len(user_ids)) == 0).sum())
    return Grouping(groups, _is_one_row_each(users[0]), user_ids[memberships > 1].tolist(), silent)
