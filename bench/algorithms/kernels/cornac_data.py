"""Training data as cornac takes it."""

from typing import Any

import numpy as np

from bench.algorithms.kernels.matrices import appearance_numbers
from bench.data.interactions import Interactions


def cornac_dataset(train: Interactions) -> tuple[Any, np.ndarray, np.ndarray]:
    """The data set, and cornac's number for each of our users and items. Every row is a positive."""
    from cornac.data import Dataset

    users, items = appearance_numbers(train.users), appearance_numbers(train.items)
    train = train.first_of_each_pair()
    rows = (users[train.users], items[train.items], np.ones(len(train)))
    maps = [dict(enumerate(numbers.tolist())) for numbers in (users, items)]
    return Dataset(*train.shape, *maps, rows), users, items
