"""The split on which tuning tries its settings."""

from dataclasses import replace

import numpy as np

from bench.data.streams import stream_seed
from bench.protocols.split import Split
from bench.protocols.splits.splitter import Splitter


def tuning_split(split: Split, splitter: Splitter, users: int | None = None) -> Split:
    """A split that tests on validation rows. Not even the ids of the test part reach it.

    `users` limits the validation part to a seeded sample of that many users.
    """
    if not split.validation:
        split = splitter.with_validation(split)
    trial = split.on_validation
    trial = trial.over_ids_of(trial.known.followed_by(trial.test).compact().interactions)
    validation = trial.test
    if users is not None:
        generator = np.random.RandomState(stream_seed(splitter.seed_for("validation users"), "validation users"))
        sample = generator.permutation(np.flatnonzero(validation.user_counts))[:users]
        validation = validation.where(np.isin(validation.users, sample))
    return replace(trial, test=validation, validation=validation)
