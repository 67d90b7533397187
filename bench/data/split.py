"""A data set in its training, validation and test parts."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from bench.data.interactions import Interactions, concatenate
from bench.data.specs import FilesSplit, FoldSplit, LeaveLastOutSplit, RuleSplit, ShareSplit, TimeSplit
from bench.data.splitting.rule import cut
from bench.digest import digest
from bench.errors import InputError

_VALIDATION_SHARE_OF_FILES = 0.2


@dataclass(frozen=True, eq=False)
class Split:
    """Parts over the same ids. In a tuning trial, the validation part is also the test part."""

    train: Interactions
    test: Interactions
    validation: Interactions | None = None

    @cached_property
    def digest(self) -> str:
        return digest(self.train.digest, self.test.digest, self.validation and self.validation.digest)

    @cached_property
    def trained(self) -> sparse.csr_matrix:
        """Which pairs are in the training part."""
        return pattern(self.train)

    @cached_property
    def seen(self) -> sparse.csr_matrix:
        """The pairs that are never recommended when testing."""
        if self.validation is None or self.validation is self.test:
            return self.trained
        return self.trained + pattern(self.validation)

    def cold_counts(self) -> dict[str, int]:
        """How many of the test part's users and items have no training row."""
        return {
            "cold_users": int(((self.test.user_counts > 0) & (self.train.user_counts == 0)).sum()),
            "cold_items": int(((self.test.item_counts > 0) & (self.train.item_counts == 0)).sum()),
        }


def pattern(data: Interactions) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.ones(len(data), dtype=bool), (data.users, data.items)), shape=data.shape)


def _two_parts(data: Interactions, spec: RuleSplit, part: str) -> tuple[Interactions, Interactions]:
    order, held = cut(data, spec)
    if held.all() or not held.any():
        raise InputError(
            f"split={spec.name} leaves the {'training' if held.all() else part} part empty, "
            f"from {len(data):,} rows. Change its settings or choose another split."
        )
    return data.take(order[~held]), data.take(order[held])


def _validation_rule(spec: RuleSplit | FilesSplit) -> RuleSplit:
    """The rule that cut the test part, set to cut a validation part from the rest."""
    share = spec.validation if isinstance(spec.validation, float) else None
    if isinstance(spec, FilesSplit):
        return ShareSplit(name="per_user", seed=spec.seed, test_share=share or _VALIDATION_SHARE_OF_FILES)
    if isinstance(spec, FoldSplit):
        return ShareSplit(name="random", seed=spec.seed, test_share=share or 1 / max(spec.folds - 1, 2))
    if isinstance(spec, LeaveLastOutSplit):
        if share is not None:
            raise InputError("split=leave_last_out holds out rows, not a share. Use split.validation=true.")
        return spec
    resized = spec.but(test_share=share or spec.test_share)
    return resized.but(date=None) if isinstance(resized, TimeSplit) else resized


def with_validation(split: Split, spec: RuleSplit | FilesSplit) -> Split:
    train, validation = _two_parts(split.train, _validation_rule(spec), "validation")
    return Split(train, split.test, validation)


def split_by_rule(data: Interactions, spec: RuleSplit) -> Split:
    split = Split(*_two_parts(data, spec, "test"))
    return with_validation(split, spec) if spec.validation else split


def tuning_split(split: Split, spec: RuleSplit | FilesSplit, users: int | None = None) -> Split:
    """A split that tests on validation rows. Not even the ids of the test part reach it.

    `users` limits the validation part to a seeded sample of that many users.
    """
    parts = [split.train] if split.validation is None else [split.train, split.validation]
    known = concatenate(*parts).compact()[0]
    if (features := split.train.item_features) is not None:
        known = known.with_features(features.set_axis(split.train.item_ids))
    if split.validation is None:
        train, validation = _two_parts(known, _validation_rule(spec), "validation")
    else:
        train, validation = (known.take(rows) for rows in np.split(np.arange(len(known)), [len(split.train)]))
    if users is not None:
        sample = np.random.RandomState(spec.seed).permutation(np.flatnonzero(validation.user_counts))[:users]
        validation = validation.take(np.flatnonzero(np.isin(validation.users, sample)))
    trial = Split(train, validation)
    return trial if split.validation is None else replace(trial, validation=validation)
