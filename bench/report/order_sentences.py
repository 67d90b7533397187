"""Whether a paper's order of its models holds, in words."""

from bench.papers.cells import JudgedTable
from bench.papers.order import Order, Swap, printed_orders

_MAX_SWAPS = 3


def _swap_in_words(swap: Swap) -> str:
    closeness = " (within tolerance)" if swap.is_close else ""
    return f"{swap.above} above {swap.below}{closeness}"


def _exception(order: Order) -> str:
    swaps = list(map(_swap_in_words, order.swaps[:_MAX_SWAPS]))
    if len(order.swaps) > _MAX_SWAPS:
        swaps.append(f"{len(order.swaps) - _MAX_SWAPS} more pairs")
    return f"In {order.metric} on {order.dataset}, the paper has {', '.join(swaps)}, and we do not."


def order_sentences(table: JudgedTable) -> list[str]:
    """The finding, and then a sentence for each exception. There is none without two models to compare."""
    orders = printed_orders(table.cells.values())
    broken = [order for order in orders if not order.holds]
    if not orders:
        return []
    if not broken:
        return ["The printed order of the models holds on every metric."]
    finding = f"The printed order of the models holds in {len(orders) - len(broken)} of {len(orders)} cases."
    return [finding, *map(_exception, broken)]
