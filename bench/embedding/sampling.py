"""From a batch of walks to skip-gram's examples."""

from typing import NamedTuple

import numpy as np
from numba import njit

_NEGATIVE_POWER = 0.75


class Sampler(NamedTuple):
    """Each node's chance of being kept as a context, and an alias table of the negatives' distribution."""

    keep: np.ndarray
    accept: np.ndarray
    alias: np.ndarray

    @classmethod
    def of(cls, walks: np.ndarray, nodes: int, subsampling: float) -> "Sampler":
        """From how often the walks visit each node. Nodes with a share well above `subsampling` are thinned out."""
        shares = np.bincount(walks.ravel(), minlength=nodes) / walks.size
        relative = np.maximum(shares, 1e-300) / subsampling
        weights = shares**_NEGATIVE_POWER
        accept, alias = _alias_table(weights / weights.mean())
        return cls((np.sqrt(relative) + 1) / relative, accept, alias)


@njit(cache=True)
def _alias_table(scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Vose's method: draw a node uniformly, and accept it or take its alias."""
    accept = scaled.copy()
    alias = np.arange(len(scaled)).astype(np.int32)
    small = [node for node in range(len(scaled)) if scaled[node] < 1]
    large = [node for node in range(len(scaled)) if scaled[node] >= 1]
    while small and large:
        short = small.pop()
        tall = large[-1]
        alias[short] = tall
        accept[tall] -= 1 - accept[short]
        if accept[tall] < 1:
            small.append(large.pop())
    return accept.astype(np.float32), alias


@njit(cache=True, nogil=True)
def examples(
    walks: np.ndarray, sampler: Sampler, window: int, negatives: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs' centres, and for each pair its context followed by its negatives."""
    np.random.seed(seed)
    length = walks.shape[1]
    centres = np.empty(walks.size * min(2 * window, length), dtype=np.int32)
    targets = np.empty((len(centres), 1 + negatives), dtype=np.int32)
    pairs = 0
    for walk in walks:
        for place in range(length):
            for context in walk[max(0, place - window) : place + window + 1]:
                keep = sampler.keep[context]
                if context == walk[place] or (keep < 1 and np.random.random() >= keep):
                    continue
                centres[pairs] = walk[place]
                targets[pairs, 0] = context
                pairs += 1
    # Drawn first and looked up after, so that the processor can wait for many cache misses at once.
    draws = np.random.random((pairs, negatives))
    for pair in range(pairs):
        for slot in range(negatives):
            targets[pair, 1 + slot] = _negative(sampler.accept, sampler.alias, draws[pair, slot])
    for pair in range(pairs):
        for slot in range(1, 1 + negatives):
            while targets[pair, slot] == targets[pair, 0]:
                targets[pair, slot] = _negative(sampler.accept, sampler.alias, np.random.random())
    return centres[:pairs], targets[:pairs]


@njit(cache=True, inline="always")
def _negative(accept: np.ndarray, alias: np.ndarray, draw: float) -> int:
    """A node from the alias table. The draw's whole part picks it, and its fraction decides for the alias."""
    scaled = draw * len(accept)
    node = int(scaled)
    takes_alias = scaled - node >= accept[node]
    return int(node + takes_alias * (alias[node] - node))  # no branch, which the processor could not predict
