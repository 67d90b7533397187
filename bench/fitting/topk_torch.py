"""Lists and ranks for scores that lie on a GPU, under the rules of `topk`. Only the results are copied back."""

import numpy as np
import torch
from scipy import sparse

from bench.fitting.ranked import Ranked, check_shape, nan_error
from bench.fitting.ties import TieOrder
from bench.metrics.outputs import NO_ITEM


def _tie_keys(ties: TieOrder, users: np.ndarray, device: torch.device) -> torch.Tensor:
    """`TieOrder.keys` for these users and all items, as signed integers in the same order. Torch has no others."""

    def shifted(values: torch.Tensor, bits: int) -> torch.Tensor:
        return (values >> bits) & ((1 << (64 - bits)) - 1)

    user_hashes = torch.tensor(ties.users[users].view(np.int64), device=device)
    keys = user_hashes[:, None] + torch.tensor(ties.items.view(np.int64), device=device)
    keys = (keys ^ shifted(keys, 30)) * (0xBF58476D1CE4E5B9 - 2**64)
    keys = (keys ^ shifted(keys, 27)) * (0x94D049BB133111EB - 2**64)
    return keys ^ shifted(keys, 31) ^ -(2**63)


def rank_on_device(
    scores: torch.Tensor, users: np.ndarray, seen: sparse.csr_matrix, ranked: Ranked, ties: TieOrder | None = None
) -> None:
    """Fill in `ranked` for `users`, who have one row of `scores` each."""
    check_shape(tuple(scores.shape), "score", (len(users), seen.shape[1]))
    scores = (
        scores.detach().float()
        if scores.is_floating_point() and scores.element_size() <= 4
        else scores.detach().double()
    )
    if scores.isnan().any():
        raise nan_error()

    def on_device(*arrays: np.ndarray) -> tuple[torch.Tensor, ...]:
        return tuple(torch.tensor(array, dtype=torch.int64, device=scores.device) for array in arrays)

    costs = -scores
    costs[on_device(*seen[users].nonzero())] = torch.inf
    if ties is None:
        ordered, items = costs.sort(dim=1, stable=True)
    else:
        by_key = _tie_keys(ties, users, scores.device).argsort(dim=1)
        ordered, slots = costs.gather(1, by_key).sort(dim=1, stable=True)
        items = by_key.gather(1, slots)
    depth = ranked.lists.shape[1]
    never = ordered[:, :depth] == torch.inf
    ranked.lists[users] = items[:, :depth].masked_fill(never, NO_ITEM).cpu().numpy()
    ranked.scores[users] = (-ordered[:, :depth]).masked_fill(never, torch.nan).cpu().numpy()

    counts = np.diff(ranked.held_starts)[users]
    rows = np.concatenate(
        [ranked.held_order[ranked.held_starts[user] : ranked.held_starts[user + 1]] for user in users]
    )
    held = on_device(np.repeat(np.arange(len(users)), counts), ranked.held_items[rows])
    above, up_to = (torch.searchsorted(ordered, costs, right=right)[held].cpu().numpy() for right in (False, True))
    values, places = scores[held].cpu().numpy(), items.argsort(dim=1)[held].cpu().numpy() + 1
    up_to -= (values == -np.inf) * np.repeat(np.diff(seen.indptr)[users], counts)  # seen items are no rivals
    ranked.held[:, rows] = values, (above + up_to + 1) / 2, np.where(values > -np.inf, places, np.nan)
    is_seen = (costs[held] == torch.inf).cpu().numpy() & (values > -np.inf)
    ranked.held[:, rows[is_seen]] = np.nan
