"""The split on which tuning tries its settings."""

from dataclasses import replace

import numpy as np

from bench.data.split import Split
from bench.data.splitting.rule import Rule


def tuning_split(split: Split, rule: Rule, users: int | None = None) -> Split:
    """A split that tests on validation rows. Not even the ids of the test part reach it.

    `users` limits the validation part to a seeded sample of that many users.
    """
    parts = {name: part for name, part in split.parts.items() if name not in ("history", "test")}
    known = split.train.followed_by(split.validation_history, split.validation).compact()[0]
    ends = np.cumsum([len(part) for part in parts.values()])
    own = dict(zip(parts, map(known.take, np.split(np.arange(len(known)), ends[:-1])), strict=True))
    trial = replace(split, history=None, negatives=None, test=own["train"], **own)  # type: ignore[arg-type]
    trial = trial if trial.validation else rule.with_validation(trial)
    assert trial.validation is not None
    validation = trial.validation.first_of_each_pair()
    if users is not None:
        sample = np.random.RandomState(rule.seed).permutation(np.flatnonzero(validation.user_counts))[:users]
        validation = validation.take(np.flatnonzero(np.isin(validation.users, sample)))
    return replace(trial, test=validation, validation=validation)
