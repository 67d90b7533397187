"""An event log: one row for each impression or event, with whatever columns it has."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from bench.data.ids import Ids, index_together
from bench.data.specs import FileFormat
from bench.data.tabular.columns import ITEM, TIMESTAMP, USER, Column, normalized_heading
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import Table
from bench.support.errors import unknown

ROLES = {
    "user": USER,
    "variant": Column(("variant",), ("group", "arm", "bucket", "test_group")),
    "timestamp": TIMESTAMP,
    "item": ITEM,
    "category": Column(("category",), ("genre",)),
    "event": Column(("event", "event_type"), ("action",)),
    "impressions": Column(("impressions", "impression")),
    "click": Column(("click", "clicks", "clicked"), ("is_click",)),
    "watch_share": Column(("watch_share",), ("watch_ratio", "watched_share")),
    "play": Column(("play", "plays", "played"), ("take", "taken")),
    "purchase": Column(("purchase", "purchases", "purchased"), ("bought", "converted")),
    "revenue": Column(("revenue",), ("amount", "sales")),
}
_COUNTS = ("impressions", "click", "play", "purchase")
_BLANK_IS_ZERO = (*_COUNTS, "revenue", "watch_share")
_ALWAYS_READ = {"user", "variant", "event", "impressions"}
_BY_NAME = "column "  # before the name of a column that is read as an outcome, to keep it apart from the roles


class EventLog:
    """`log[role]` has a value for each row. A role is what a column means, whatever it is called.

    Columns are parsed when first used. In the count and amount columns, a blank is 0.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self._values: dict[str, np.ndarray] = {}

    @classmethod
    def read(
        cls,
        source: Source,
        format: FileFormat,
        names: Mapping[str, str | None],
        roles: Iterable[str],
        outcomes: Iterable[str],
    ) -> "EventLog":
        """Read those of the wanted columns that the log has.

        Args:
            names: for each role whose column has an unusual name, that name.
            roles: those that are wanted.
            outcomes: the names of other columns that are wanted.
        """
        if unknown_roles := names.keys() - ROLES.keys():
            raise unknown("key in columns:", min(unknown_roles), ROLES)
        wanted = {*roles, *_ALWAYS_READ, *(role for role, name in names.items() if name)}
        if "purchase" in wanted:
            wanted |= {"revenue", "category"}
        columns = {}
        for role, column in ROLES.items():
            if role in wanted:
                setting = role if role in ("user", "variant") else f"columns.{role}"
                columns[role] = column.named(names.get(role), setting)
        for name in outcomes:
            columns[_BY_NAME + name] = Column((name,))
        return cls(read_table(source, columns, format))

    def __len__(self) -> int:
        return len(self.table)

    def has_column(self, name: str) -> bool:
        return _BY_NAME + name in self.table

    def column(self, name: str) -> np.ndarray:
        """The numbers of a column that was read as an outcome."""
        blank_is_zero = any(ROLES[role].places([name]) for role in _BLANK_IS_ZERO)
        return np.nan_to_num(self.table.numbers(_BY_NAME + name, blanks=blank_is_zero))

    @cached_property
    def _events(self) -> Ids:
        events = self.table.labels("event")
        return Ids(events.codes, np.array([normalized_heading(str(name)) for name in events.names], dtype=object))

    def _event_rows(self, role: str) -> np.ndarray | None:
        """A mask of the rows whose event is this role, if there are any."""
        if role not in _COUNTS or "event" not in self.table:
            return None
        is_role = np.isin(self._events.names, [*ROLES[role].names, *ROLES[role].synonyms])
        return is_role[self._events.codes] if is_role.any() else None

    def has(self, role: str) -> bool:
        """Whether the role has a column, or follows from the others."""
        if role in self.table or self._event_rows(role) is not None:
            return True
        if role == "impressions":  # rows of clicks and purchases are no impressions
            return all(self._event_rows(other) is None for other in _COUNTS)
        return role == "purchase" and "revenue" in self.table

    def __getitem__(self, role: str) -> np.ndarray:
        if role not in self._values:
            self._values[role] = self._read(role)
        return self._values[role]

    def _read(self, role: str) -> np.ndarray:
        table = self.table
        if role == "timestamp":
            return table.seconds(role, calendar=True)
        if role in ("item", "category"):
            (indices,), ids = index_together(table.ids(role, blanks=True))
            return indices - 1 if ids[0] == "" else indices  # a blank sorts first, and becomes -1
        if role in table:
            return self._read_numbers(role)
        event_rows = self._event_rows(role)
        if event_rows is not None:
            return event_rows
        if role == "purchase":
            return self["revenue"] > 0
        return np.ones(len(self), dtype=bool)  # every row is an impression

    def _read_numbers(self, role: str) -> np.ndarray:
        values = np.nan_to_num(self.table.numbers(role, blanks=True))
        if role != "revenue":
            self.table.refuse(role, values < 0, "is below 0. Correct it")
        if role == "watch_share" and values.any() and np.median(values[values > 0]) > 2:
            self.table.refuse(role, values > 2, "is no share. Write 0.45 or 45% for 45 per cent")
        return values

    def ids_of_purchases(self, role: str) -> np.ndarray:
        """Each row's item or category, as an index. Raises if a purchase lacks one."""
        self.table.refuse(role, (self[role] < 0) & (self["purchase"] > 0), "is missing for a purchase. Fill it in")
        return self[role]
