"""A log with a row for each item that was shown."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bench.data.ids import Ids, as_text
from bench.data.propensities import PROPENSITY, checked_propensities
from bench.data.spelling import as_numbers
from bench.data.tabular.columns import ITEM, USER, Column, normalized_heading
from bench.data.tabular.reading import read_table
from bench.data.tabular.table import Table
from bench.online.offpolicy.settings import OffPolicySettings
from bench.support.errors import InputError, unknown
from bench.support.messages import say

POSITION = Column(("position",), ("slot", "pos", "rank"))
ACTION = Column(ITEM.names, (*ITEM.synonyms, "action", "action_id", "arm"), True, last_resorts=ITEM.last_resorts)
_REWARD = Column(("click", "clicked", "reward"), ("clicks", "is_click"), required=True)


@dataclass(frozen=True, eq=False)
class Impressions:
    """Each array has an entry for each impression.

    Attributes:
        reward: the heading of the rewards.
        positions, users: None if the log has no such column.
        features: numbers, or the codes of a category.
        unused: the headings of the log's other columns.
    """

    origin: str
    reward: str
    items: Ids
    rewards: np.ndarray
    propensities: np.ndarray
    positions: Ids | None
    users: Ids | None
    features: dict[str, np.ndarray]
    unused: list[str]

    def __len__(self) -> int:
        return len(self.rewards)

    @property
    def position_codes(self) -> np.ndarray:
        """All 0 without a column of positions."""
        return np.zeros(len(self), np.int32) if self.positions is None else self.positions.codes

    @property
    def position_count(self) -> int:
        return 1 if self.positions is None else len(self.positions.names)

    @property
    def reward_range(self) -> tuple[float, float]:
        """That of the log, with 0. A log without any reward is taken to be one of clicks."""
        return min(0.0, float(self.rewards.min())), float(self.rewards.max()) if self.rewards.any() else 1.0

    def by_unit(self, values: np.ndarray) -> np.ndarray:
        """Summed for each user, since a user's impressions are not independent. Without users, as they are."""
        return values if self.users is None else np.bincount(self.users.codes, values)


def ids_as_text(ids: Ids) -> Ids:
    return ids._replace(names=as_text(ids.names))


def positions_of(table: Table, role: str) -> Ids:
    """As labels, in which 1 and 1.0 are one."""
    return as_numbers(ids_as_text(table.labels(role)))


def _rewards(table: Table) -> np.ndarray:
    if not table.holds_text("reward"):
        return table.numbers("reward")
    answers = table.features("reward")
    if not isinstance(answers, pd.arrays.BooleanArray):
        return table.numbers("reward")  # which names the first value that is no number
    table.refuse("reward", answers.isna(), "is missing. Fill it in or remove the row")
    return np.asarray(answers, dtype=np.float64)


def _feature(table: Table, name: str, items: Ids) -> np.ndarray:
    headings = [heading for heading in table.header if normalized_heading(heading) == normalized_heading(name)]
    if not headings:
        raise unknown(f"column of {table.origin} in features:", name, table.header)
    if headings[0] in (table.headings["reward"], table.headings["propensity"]):
        raise InputError(f"features cannot hold {name}, which is known only once an item was shown.")
    column = table.by_heading(headings[:1])
    if column.holds_text(headings[0]) or headings[0] == table.headings.get("user"):
        values = column.labels(headings[0], blanks=True).codes
    else:
        values = column.numbers(headings[0], blanks=True)
    by_item = pd.Series(values).groupby(items.codes)
    if len(values) >= 10 * len(items.names) and by_item.nunique().max() == 1 and by_item.first().nunique() > 1:
        raise InputError(f"features cannot hold {name}: it describes the item, so another item would have another.")
    return values


def read_impressions(settings: OffPolicySettings) -> Impressions:
    roles = {"item": ACTION, "reward": _REWARD, "propensity": PROPENSITY, "user": USER, "position": POSITION}
    wanted = {role: column.named(getattr(settings, role), role) for role, column in roles.items()}
    table = read_table(settings.log, wanted, settings)
    items = ids_as_text(table.ids("item"))
    if "user" not in table and settings.user is None:
        say(f"{table.origin} has no column of users, so its impressions are taken as independent.")
    return Impressions(
        origin=table.origin,
        reward=table.headings["reward"],
        items=items,
        rewards=_rewards(table),
        propensities=checked_propensities(table),
        positions=positions_of(table, "position") if "position" in table else None,
        users=ids_as_text(table.ids("user")) if "user" in table else None,
        features={name: _feature(table, name, items) for name in settings.features or ()},
        unused=table.unused,
    )
