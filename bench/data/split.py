"""A data set in its parts, with all that decides what a model sees and what it is ranked on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from bench.data.interactions import Interactions
from bench.digest import digest


@dataclass(frozen=True, eq=False)
class Split:
    """Parts over the same ids. In a tuning trial, the validation part is also the test part.

    `history` and `validation_history` are rows that no model trains on, but that are known when the test or
    the validation part is ranked. With `by_history`, users are scored from their known rows.
    `tie_seed` orders equal scores, in place of the ids. `negatives` are the sampled candidates.
    """

    train: Interactions
    test: Interactions
    validation: Interactions | None = None
    history: Interactions | None = None
    validation_history: Interactions | None = None
    by_history: bool = False
    exclude_seen: bool = True
    tie_seed: int | None = None
    negatives: sparse.csr_matrix | None = None

    @property
    def parts(self) -> dict[str, Interactions]:
        names = ("train", "validation_history", "validation", "history", "test")
        return {name: part for name in names if (part := getattr(self, name)) is not None}

    @cached_property
    def digest(self) -> str:
        """Of the rows alone."""
        histories = [part.digest for part in (self.history, self.validation_history) if part]
        return digest(self.train.digest, self.test.digest, self.validation and self.validation.digest, *histories)

    @cached_property
    def negatives_digest(self) -> str | None:
        return None if self.negatives is None else digest(self.negatives.indptr, self.negatives.indices)

    @property
    def identity(self) -> str:
        """Of all that a fit reads."""
        return digest(self.digest, self.by_history, self.exclude_seen, self.tie_seed, self.negatives_digest)

    @cached_property
    def known(self) -> Interactions:
        """Every row that is known when testing."""
        validation = None if self.validation is self.test else self.validation
        return self.train.followed_by(self.validation_history, validation, self.history)

    @cached_property
    def seen(self) -> sparse.csr_matrix:
        """The pairs that are never recommended when testing."""
        return pattern(self.known) if self.exclude_seen else sparse.csr_matrix(self.train.shape, dtype=bool)

    @cached_property
    def on_validation(self) -> "Split":
        """The split whose test is this one's validation part."""
        assert self.validation is not None
        return replace(self, test=self.validation, history=None, negatives=None)

    @cached_property
    def refitted(self) -> "Split":
        """With the validation rows among the training rows."""
        train = self.train.followed_by(self.validation_history, self.validation)
        return replace(self, train=train, validation=None, validation_history=None)

    @property
    def served(self) -> np.ndarray:
        """Each user's count of the rows from which they can be scored."""
        return (self.known if self.by_history else self.train).user_counts

    @property
    def new_users(self) -> int:
        """How many test users can be scored only from a history."""
        return int(((self.test.user_counts > 0) & (self.served > 0) & (self.train.user_counts == 0)).sum())

    def cold_counts(self) -> dict[str, int]:
        """How many of the test part's users and items no model can know."""
        return {
            "cold_users": int(((self.test.user_counts > 0) & (self.served == 0)).sum()),
            "cold_items": int(((self.test.item_counts > 0) & (self.train.item_counts == 0)).sum()),
        }


def pattern(data: Interactions) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.ones(len(data), dtype=bool), (data.users, data.items)), shape=data.shape)
