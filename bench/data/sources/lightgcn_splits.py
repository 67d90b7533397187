"""Gowalla, Yelp2018 and Amazon-Book, as He et al. (SIGIR 2020) split them. A line is a user and their items."""

from pathlib import Path

import numpy as np

from bench.data.dataset import Dataset
from bench.data.interactions import Interactions
from bench.data.provenance import Provenance
from bench.data.sources.downloads import fetch
from bench.data.sources.publishers import Published
from bench.data.sources.ratings_file import interactions_of
from bench.data.sources.source import RatingsSource
from bench.data.specs import FileFormat
from bench.data.tabular.columns import ITEM, USER
from bench.data.tabular.reading import read_table
from bench.support.digest import digest

_BASES = ("https://github.com/gusye1234/LightGCN-PyTorch/raw/947ca2b3b1d2d3545b114145710cb06c4e57b3d2/data/",)
# Copies differ in the order of a user's items, so a data set is recognised by its pairs. Only this one's are on record.
_DIGESTS = {"gowalla": "ca99fd3d9d4c5ae786246797b817c14f"}


def _read(path: Path) -> Interactions:
    wanted = {"user": USER.needed(), "item": ITEM.needed()}
    return interactions_of(read_table(str(path), wanted, FileFormat(layout="sequences")))


def _digest_of_pairs(parts: list[Interactions]) -> str:
    return digest([[part.user_ids, part.item_ids, np.sort(part.pair_keys())] for part in parts])[:32]


class LightGCNSplit(RatingsSource):
    def published(self) -> list[Published]:
        return [Published(f"{self.name}/{part}.txt", _BASES, in_first_line=b" ") for part in ("train", "test")]

    def read_parts(self) -> tuple[list[Interactions], Provenance]:
        paths = [fetch(file) for file in self.published()]
        parts = [_read(path) for path in paths]
        differs = self.name in _DIGESTS and _digest_of_pairs(parts) != _DIGESTS[self.name]
        return parts, Provenance(
            str(paths[0]), f"this {self.name} has other pairs than its authors'" if differs else None
        )

    def read(self) -> Dataset:
        return self.joined(*self.read_parts())
