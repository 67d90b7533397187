"""Whether our values put a table's models in the order in which the printed ones do."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from bench.papers.cells import Cell

_JUDGED = ("exact", "within-noise", "differs")


@dataclass(frozen=True)
class Swap:
    """The paper prints a value for `above` that is higher than that for `below`, and ours is not.

    `is_close` says that the two printed values lie within their tolerances of each other.
    """

    above: str
    below: str
    is_close: bool


@dataclass(frozen=True)
class Order:
    """The models of one table, on one data set and metric. Their printed order holds if there is no swap."""

    table: int | str
    dataset: str
    metric: str
    holds: bool
    swaps: tuple[Swap, ...]


def _swap(above: Cell, below: Cell) -> Swap | None:
    printed_lead = (above.published or 0) - (below.published or 0)
    if printed_lead == 0 or (above.value or 0) > (below.value or 0):
        return None
    return Swap(above.subject, below.subject, printed_lead <= (above.tolerance or 0) + (below.tolerance or 0))


def printed_orders(cells: Iterable[Cell]) -> list[Order]:
    """One for each data set and metric on which at least two models were run and can be compared with print."""
    rivals = defaultdict(list)
    for cell in cells:
        if cell.verdict in _JUDGED:
            rivals[cell.table, cell.dataset, cell.metric].append(cell)
    orders = []
    for (table, dataset, metric), its_cells in rivals.items():
        if len(its_cells) > 1:
            highest_first = sorted(its_cells, key=lambda cell: cell.published or 0, reverse=True)
            swaps = tuple(swap for pair in combinations(highest_first, 2) if (swap := _swap(*pair)))
            orders.append(Order(table, dataset, metric, not swaps, swaps))
    return orders
