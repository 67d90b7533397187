"""Coat (Schnabel et al., ICML 2016): shoppers rated coats that they chose, and then coats drawn at random."""

from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd

from bench.data.dataset import Dataset
from bench.data.ids import Ids, as_text
from bench.data.interactions import Interactions
from bench.data.propensities import PropensityTable
from bench.data.provenance import Provenance
from bench.data.sources.downloads import checked_provenance, fetch
from bench.data.sources.publishers import Published
from bench.data.sources.source import RatingsSource
from bench.support.errors import InputError

_BASES = ("https://github.com/DongHande/AutoDebias/raw/39101ad5a67194ef3828268102cf9b23487cb759/datasets/",)


def _file(name: str, size: int, md5: str) -> Published:
    return Published(f"coat/{name}", _BASES, size, md5)


_CHOSEN = _file("train.ascii", 174_290, "c081361d08758eca42b465906f8e6bdc")
_RANDOM = _file("test.ascii", 174_290, "6bd72a11ba77759543f171db02d246b4")
_PROPENSITIES = _file("propensities.ascii", 2_175_000, "0c365440bd22e47ac108caf148fa5da0")
_USERS = _file("user_features.ascii", 8_410, "e5662e06a0b0cc9c4aa95b26a4a9d980")
_USER_NAMES = _file("user_features_map.txt", 211, "033048d5246b3bee78bda5075355d3a9")
_ITEMS = _file("item_features.ascii", 20_100, "15585be8e49d2c658002c4721981f632")
_ITEM_NAMES = _file("item_features_map.txt", 498, "0a318e7b0a50ed860cbf761707e9a120")


def _matrix(path: Path) -> np.ndarray:
    try:
        return np.loadtxt(path, ndmin=2)
    except ValueError as error:
        raise InputError(f"{path} is no matrix of numbers: {error} Get a fresh copy.") from error


def _nonzero_pairs(matrix: np.ndarray) -> tuple[Ids, Ids, np.ndarray]:
    """A user's or an item's id is the number of its row or column, from 0."""
    users, items = matrix.nonzero()
    return Ids(users, np.arange(matrix.shape[0])), Ids(items, np.arange(matrix.shape[1])), matrix[users, items]


def _ratings(path: Path) -> Interactions:
    return Interactions.from_columns(*_nonzero_pairs(_matrix(path)), timestamps=None).compact().interactions


def _features(flags: Published, names: Published) -> pd.DataFrame:
    """The files have a column of 0 and 1 for each name such as color:red. Those become one column for each feature."""
    matrix, columns = _matrix(fetch(flags)), fetch(names).read_text().splitlines()
    try:
        one_hot = pd.DataFrame(matrix.astype(int), as_text(np.arange(len(matrix))), columns)
        return pd.from_dummies(one_hot, sep=":", default_category="")
    except (ValueError, TypeError) as error:
        raise InputError(f"{flags.name} does not fit {names.name}: {error}. Get a fresh copy.") from error


class Coat(RatingsSource):
    """Its published split tests on the random coats. Any other split cuts the chosen ones, and leaves those out."""

    has_random_test_part: ClassVar[bool] = True

    def published(self) -> list[Published]:
        return [_CHOSEN, _RANDOM, _PROPENSITIES, _USERS, _USER_NAMES, _ITEMS, _ITEM_NAMES]

    def read_parts(self) -> tuple[list[Interactions], Provenance]:
        paths = {file: fetch(file) for file in self.published()}
        return [_ratings(paths[_CHOSEN]), _ratings(paths[_RANDOM])], checked_provenance(paths)

    def joined(self, parts: list[Interactions], provenance: Provenance) -> Dataset:
        dataset = super().joined(parts, provenance)
        return dataset.with_users(_features(_USERS, _USER_NAMES)).with_items(_features(_ITEMS, _ITEM_NAMES))

    def read(self) -> Dataset:
        (chosen, _), provenance = self.read_parts()
        return self.joined([chosen], provenance)

    def read_propensities(self) -> PropensityTable:
        users, items, values = _nonzero_pairs(_matrix(fetch(_PROPENSITIES)))
        return PropensityTable("its authors", items, users, values)
