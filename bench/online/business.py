"""Business metrics of an event log. Each comes from the log's own columns, for one group at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bench.data.tabular.times import DAY
from bench.metrics.concentration import entropy, gini_index, in_head
from bench.online.estimates import GroupEstimate, jackknife, ratio
from bench.online.events import EventLog
from bench.online.groups import Group


@dataclass(frozen=True, eq=False)
class BusinessMetrics:
    """The metrics of the registry's business family. Each is the method of its name.

    Attributes:
        long_click: the watched share from which a click is a long one.
        head_share: the share of the items that are not in the long tail.
        end: when observation ended, in seconds, if not with the log's last day.
    """

    log: EventLog
    long_click: float
    head_share: float
    end: float | None

    def _per_impression(self, group: Group, values: np.ndarray) -> GroupEstimate:
        return ratio(group.units, group.sums(values), group.sums(self.log["impressions"]))

    def ctr(self, group: Group) -> GroupEstimate:
        return self._per_impression(group, self.log["click"])

    def long_ctr(self, group: Group) -> GroupEstimate:
        return self._per_impression(group, self.log["click"] * (self.log["watch_share"] >= self.long_click))

    def take_rate(self, group: Group) -> GroupEstimate:
        return self._per_impression(group, self.log["play"])

    def conversion(self, group: Group) -> GroupEstimate:
        return self._per_impression(group, self.log["purchase"])

    def revenue_per_impression(self, group: Group) -> GroupEstimate:
        return self._per_impression(group, self.log["revenue"])

    def click_conversion(self, group: Group) -> GroupEstimate:
        return ratio(group.units, group.sums(self.log["purchase"]), group.sums(self.log["click"]))

    def user_conversion(self, group: Group) -> GroupEstimate:
        return ratio(group.units, group.sums(self.log["purchase"]) > 0)

    def revenue_per_user(self, group: Group) -> GroupEstimate:
        return ratio(group.units, group.sums(self.log["revenue"]))

    def engagement(self, group: Group) -> GroupEstimate:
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

    def _of_sales(self, group: Group, statistic: Callable[[np.ndarray], float], highest: float) -> GroupEstimate:
        buyers, items, quantities = self._purchases(group, "item")
        item_count = int(self.log["item"].max()) + 1
        return jackknife(group.units[buyers], items, quantities, item_count, statistic, highest)

    def sales_gini(self, group: Group) -> GroupEstimate:
        return self._of_sales(group, gini_index, 1)

    def sales_entropy(self, group: Group) -> GroupEstimate:
        return self._of_sales(group, entropy, np.inf)

    def sales_long_tail(self, group: Group) -> GroupEstimate:
        items = self.log.ids_of_purchases("item")
        purchases = self.log["purchase"]
        sales = np.bincount(items + 1, purchases)[1:]  # a row without an item has -1
        is_tail_item = ~in_head(sales, self.head_share, len(sales))
        is_tail_row = np.append(is_tail_item, False)[items]
        return ratio(group.units, group.sums(purchases * is_tail_row), group.sums(purchases))

    def purchase_diversity(self, group: Group) -> GroupEstimate:
        buyers, kinds, quantities = self._purchases(group, "category" if "category" in self.log.table else "item")
        kind_count = int(kinds.max(initial=0)) + 1
        buyer_kinds, buyer_kind_of_row = np.unique(buyers.astype(np.int64) * kind_count + kinds, return_inverse=True)
        bought_of_kind = np.bincount(buyer_kind_of_row, quantities)
        bought = np.bincount(buyers, quantities, len(group.units))
        alike_pairs = np.bincount(buyer_kinds // kind_count, bought_of_kind * (bought_of_kind - 1), len(group.units))
        diversities = 1 - alike_pairs / np.maximum(bought * (bought - 1), 1)
        has_pair = bought >= 2
        return ratio(group.units, np.where(has_pair, diversities, 0), has_pair)

    @cached_property
    def _days(self) -> np.ndarray:
        return (self.log["timestamp"] // DAY).astype(np.int64)

    def _days_since_first(self, group: Group) -> tuple[np.ndarray, np.ndarray]:
        """Each unit's first day, which is infinite without an event, and each row's days since then."""
        days = self._days[group.rows].astype(np.float64)
        first_days = np.full(len(group.units), np.inf)
        np.minimum.at(first_days, group.unit_of_row, days)
        return first_days, (days - first_days[group.unit_of_row]).astype(np.int64)

    def active_days(self, group: Group) -> GroupEstimate:
        _, days_since = self._days_since_first(group)
        day_count = int(days_since.max(initial=0)) + 1
        unit_days = np.sort(group.unit_of_row.astype(np.int64) * day_count + days_since)
        distinct = unit_days[np.diff(unit_days, prepend=-1) > 0]
        return ratio(group.units, np.bincount(distinct // day_count, minlength=len(group.units)))

    def _returns(self, group: Group, earliest: int, latest: int) -> tuple[np.ndarray, np.ndarray]:
        """Who came back between these days after their first, and who was observed for that long."""
        first_days, days_since = self._days_since_first(group)
        is_return = (days_since >= earliest) & (days_since <= latest)
        came_back = np.bincount(group.unit_of_row[is_return], minlength=len(group.units)) > 0
        end = group.ends_at or self.end or (self._days.max() + 1) * DAY
        return came_back, (first_days + latest + 1) * DAY <= end

    def retention(self, group: Group, days: int) -> GroupEstimate:
        came_back, observed = self._returns(group, days, days)
        return ratio(group.units, came_back & observed, observed)

    def churn(self, group: Group, days: int) -> GroupEstimate:
        came_back, observed = self._returns(group, 1, days)
        return ratio(group.units, ~came_back & observed, observed)
