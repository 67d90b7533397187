"""Business metrics of an event log. Each comes from the log's own columns, for one group at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bench.data.tabular.times import DAY
from bench.metrics.concentration import entropy, gini_index, in_head
from bench.online.estimates import Sample, jackknife, ratio
from bench.online.events import EventLog
from bench.online.groups import Group


@dataclass(frozen=True, eq=False)
class Business:
    """The metrics of the registry's business family, as methods. `end` is when observation ended."""

    log: EventLog
    long_click: float
    head_share: float
    end: float | None

    def measure(self, label: str, group: Group) -> Sample:
        name, _, days = label.partition("@")
        method: Callable[..., Sample] = getattr(self, name)
        return method(group, int(days)) if days else method(group)

    def _per_impression(self, group: Group, values: np.ndarray) -> Sample:
        return ratio(group.units, group.sums(values), group.sums(self.log["impressions"]))

    def ctr(self, group: Group) -> Sample:
        return self._per_impression(group, self.log["click"])

    def long_ctr(self, group: Group) -> Sample:
        return self._per_impression(group, self.log["click"] * (self.log["watch_share"] >= self.long_click))

    def take_rate(self, group: Group) -> Sample:
        return self._per_impression(group, self.log["play"])

    def conversion(self, group: Group) -> Sample:
        return self._per_impression(group, self.log["purchase"])

    def revenue_per_impression(self, group: Group) -> Sample:
        return self._per_impression(group, self.log["revenue"])

    def click_conversion(self, group: Group) -> Sample:
        return ratio(group.units, group.sums(self.log["purchase"]), group.sums(self.log["click"]))

    def user_conversion(self, group: Group) -> Sample:
        return ratio(group.units, group.sums(self.log["purchase"]) > 0)

    def revenue_per_user(self, group: Group) -> Sample:
        return ratio(group.units, group.sums(self.log["revenue"]))

    def engagement(self, group: Group) -> Sample:
        return ratio(group.units, group.sums(self.log["click"]))

    def _purchases(self, group: Group, role: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The unit, the item or category, and the quantity of each of the group's purchases."""
        quantities = self.log["purchase"][group.rows]
        bought = quantities > 0
        return (
            group.unit_of_row[bought],
            self.log.ids_of_purchases(role)[group.rows[bought]],
            quantities[bought],
        )

    def _of_sales(self, group: Group, statistic: Callable[[np.ndarray], float], highest: float) -> Sample:
        units, items, quantities = self._purchases(group, "item")
        return jackknife(group.units[units], items, quantities, int(self.log["item"].max()) + 1, statistic, highest)

    def sales_gini(self, group: Group) -> Sample:
        return self._of_sales(group, gini_index, 1)

    def sales_entropy(self, group: Group) -> Sample:
        return self._of_sales(group, entropy, np.inf)

    def sales_long_tail(self, group: Group) -> Sample:
        items, purchases = self.log.ids_of_purchases("item"), self.log["purchase"]
        sales = np.bincount(items + 1, purchases)[1:]
        in_tail = np.append(~in_head(sales, self.head_share, len(sales)), False)[items]
        return ratio(group.units, group.sums(purchases * in_tail), group.sums(purchases))

    def purchase_diversity(self, group: Group) -> Sample:
        units, kinds, quantities = self._purchases(group, "category" if "category" in self.log.table else "item")
        width, size = int(kinds.max(initial=0)) + 1, len(group.units)
        pairs, pair_of_row = np.unique(units.astype(np.int64) * width + kinds, return_inverse=True)
        of_kind, totals = np.bincount(pair_of_row, quantities), np.bincount(units, quantities, size)
        alike, counted = np.bincount(pairs // width, of_kind * (of_kind - 1), size), totals >= 2
        return ratio(group.units, counted * (1 - alike / np.maximum(totals * (totals - 1), 1)), counted)

    @cached_property
    def _days(self) -> np.ndarray:
        return (self.log["timestamp"] // DAY).astype(np.int64)

    def _days_since_first(self, group: Group) -> tuple[np.ndarray, np.ndarray]:
        """Each unit's first day, which is infinite without an event, and each row's days since then."""
        days, first = self._days[group.rows].astype(np.float64), np.full(len(group.units), np.inf)
        np.minimum.at(first, group.unit_of_row, days)
        return first, (days - first[group.unit_of_row]).astype(np.int64)

    def active_days(self, group: Group) -> Sample:
        since = self._days_since_first(group)[1]
        width = int(since.max(initial=0)) + 1
        visits = np.sort(group.unit_of_row.astype(np.int64) * width + since)
        distinct = visits[np.diff(visits, prepend=-1) > 0]
        return ratio(group.units, np.bincount(distinct // width, minlength=len(group.units)))

    def _returns(self, group: Group, earliest: int, latest: int) -> tuple[np.ndarray, np.ndarray]:
        """Who came back between these days after their first, and who was observed for that long."""
        first, since = self._days_since_first(group)
        end = group.ends_at or self.end or (self._days.max() + 1) * DAY
        came_back = np.bincount(group.unit_of_row[(since >= earliest) & (since <= latest)], minlength=len(first)) > 0
        return came_back, (first + latest + 1) * DAY <= end

    def retention(self, group: Group, days: int) -> Sample:
        came_back, observed = self._returns(group, days, days)
        return ratio(group.units, came_back & observed, observed)

    def churn(self, group: Group, days: int) -> Sample:
        came_back, observed = self._returns(group, 1, days)
        return ratio(group.units, ~came_back & observed, observed)
