"""The split on which tuning tries its settings."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bench.data.streams import stream_seed
from bench.protocols.split import Split
from bench.protocols.splits.by_time import ByTime
from bench.protocols.splits.held_out_items import HeldOutItems
from bench.protocols.splits.held_out_users import HeldOutUsers
from bench.protocols.splits.kfold import KFold
from bench.protocols.splits.splitter import Splitter
from bench.support.errors import InputError


class Fold(NamedTuple):
    """One of `folds` random folds, numbered from 0."""

    number: int
    folds: int


def _with_fold_as_validation(split: Split, splitter: Splitter, fold: Fold) -> Split:
    if isinstance(splitter.validation_splitter(split), ByTime | HeldOutItems | HeldOutUsers):
        raise InputError(
            f"validation_folds draws rows at random, and split={splitter.name} validates by time, on new users or on "
            "new items here. Leave validation_folds out."
        )
    inner = KFold(name="kfold", seed=splitter.seed, folds=fold.folds, fold=fold.number).apply(split.train)
    return replace(split, train=inner.train, validation=inner.test, validation_history=None)


def tuning_split(split: Split, splitter: Splitter, users: int | None = None, fold: Fold | None = None) -> Split:
    """A split that tests on validation rows. Not even the ids of the test part reach it.

    Args:
        users: limits the validation part to a seeded sample of that many users.
        fold: takes this fold of the training part as the validation part.
    """
    if fold is not None:
        split = _with_fold_as_validation(split, splitter, fold)
    elif not split.validation:
        split = splitter.with_validation(split)
    trial = split.on_validation
    trial = trial.over_ids_of(trial.known.followed_by(trial.test).compact().interactions)
    validation = trial.test
    if users is not None:
        generator = np.random.RandomState(stream_seed(splitter.seed_for("validation users"), "validation users"))
        sample = generator.permutation(np.flatnonzero(validation.user_counts))[:users]
        validation = validation.where(np.isin(validation.users, sample))
    return replace(trial, test=validation, validation=validation, unjudged_rows=trial.held_out_rows - len(validation))
