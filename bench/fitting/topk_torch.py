"""Lists and ranks for scores that lie on a GPU, under the rules of `topk`. Only the results are copied back."""

import numpy as np
import torch
from scipy import sparse

from bench.fitting.ranked import Ranked
from bench.fitting.scores import check_shape, nan_error
from bench.fitting.ties import TieOrder
from bench.metrics.outputs import NO_ITEM


def _tie_keys(ties: TieOrder, users: np.ndarray, device: torch.device) -> torch.Tensor:
    """`TieOrder.keys` for these users and all items, as signed integers in the same order. Torch has no others."""

    def shifted(values: torch.Tensor, bits: int) -> torch.Tensor:
        return (values >> bits) & ((1 << (64 - bits)) - 1)

    user_hashes = torch.tensor(ties.users[users].view(np.int64), device=device)
    keys = user_hashes[:, None] + torch.tensor(ties.items.view(np.int64), device=device)
    # `streams.scrambled`, and then a flip of the sign bit, which orders signed numbers as the unsigned ones.
    keys = (keys ^ shifted(keys, 30)) * (0xBF58476D1CE4E5B9 - 2**64)
    keys = (keys ^ shifted(keys, 27)) * (0x94D049BB133111EB - 2**64)
    return keys ^ shifted(keys, 31) ^ -(2**63)


def rank_on_device(
    scores: torch.Tensor, users: np.ndarray, seen: sparse.csr_matrix, ranked: Ranked, ties: TieOrder | None = None
) -> None:
    """Fill in `ranked` for `users`, who have one row of `scores` each."""
    check_shape(tuple(scores.shape), "score", (len(users), seen.shape[1]))
    fits_float32 = scores.is_floating_point() and scores.element_size() <= 4
    scores = scores.detach().float() if fits_float32 else scores.detach().double()
    if scores.isnan().any():
        raise nan_error()

    # Ascending costs are descending scores. An item that is never recommended costs infinity.
    costs = -scores
    seen_rows, seen_items = seen[users].nonzero()
    costs[_index(seen_rows, seen_items, scores.device)] = torch.inf
    if ties is None:
        sorted_costs, items = costs.sort(dim=1, stable=True)
    else:
        by_key = _tie_keys(ties, users, scores.device).argsort(dim=1)
        sorted_costs, slots = costs.gather(1, by_key).sort(dim=1, stable=True)
        items = by_key.gather(1, slots)
    depth = ranked.lists.shape[1]
    never = sorted_costs[:, :depth] == torch.inf
    ranked.lists[users] = items[:, :depth].masked_fill(never, NO_ITEM).cpu().numpy()
    ranked.scores[users] = (-sorted_costs[:, :depth]).masked_fill(never, torch.nan).cpu().numpy()

    held_items, order, starts = ranked.held_out
    counts = np.diff(starts)[users]
    rows = np.concatenate([order[starts[user] : starts[user + 1]] for user in users])
    held = _index(np.repeat(np.arange(len(users)), counts), held_items[rows], scores.device)

    def at_held_out(values: torch.Tensor) -> np.ndarray:
        return values[held].cpu().numpy()

    held_scores = at_held_out(scores)
    is_ruled_out = held_scores == -np.inf
    above = at_held_out(torch.searchsorted(sorted_costs, costs))
    above_or_level = at_held_out(torch.searchsorted(sorted_costs, costs, right=True))
    seen_counts = np.repeat(np.diff(seen.indptr)[users], counts)
    above_or_level -= np.where(is_ruled_out, seen_counts, 0)  # seen items cost as much, but are no rivals
    places = at_held_out(items.argsort(dim=1)) + 1
    is_seen = (at_held_out(costs) == np.inf) & ~is_ruled_out
    ranked.held_scores[rows] = np.where(is_seen, np.nan, held_scores)
    ranked.held_ranks[rows] = np.where(is_seen, np.nan, (above + above_or_level + 1) / 2)
    ranked.held_places[rows] = np.where(is_seen | is_ruled_out, np.nan, places)


def _index(rows: np.ndarray, columns: np.ndarray, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.tensor(rows, dtype=torch.int64, device=device), torch.tensor(columns, dtype=torch.int64, device=device)
