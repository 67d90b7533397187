"""CiteULike-t (Wang, Chen and Li, IJCAI 2013): articles that users saved, with the counts of their words."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from bench.data.dataset import Dataset
from bench.data.interactions import Interactions
from bench.data.provenance import Provenance
from bench.data.sources.downloads import checked_provenance, fetch
from bench.data.sources.publishers import Published
from bench.data.sources.ratings_file import interactions_of
from bench.data.sources.source import RatingsSource
from bench.data.tabular.columns import ITEM, USER
from bench.data.tabular.reading import read_table
from bench.data.tabular.text import read_lines
from bench.support.errors import InputError

_SPLIT_BASE = (
    "https://github.com/MaurizioFD/RecSys2019_DeepLearning_Evaluation/raw/f5618c65573c5b220713775bdd56971663de9828/"
    "Conferences/KDD/CollaborativeVAE_github/data/citeulike-t/"
)
_WORDS_BASE = "https://github.com/js05212/citeulike-t/raw/4f103c6ea0fe407b23be230837b65517e613c34a/"


def _file(name: str, base: str, size: int, md5: str) -> Published:
    return Published(name, (base,), size, md5, f"citeulike-t/{name}")


_TRAIN = _file("cf-train-10-users.dat", _SPLIT_BASE, 316_414, "fbc52d2ebd3c4c8bbf253daee072af07")
_TEST = _file("cf-test-10-users.dat", _SPLIT_BASE, 476_893, "dec6b47771f5dc64e79277a063b9136b")
_WORDS = _file("mult.dat", _WORDS_BASE, 3_722_706, "b8fdefb63bdd4c9b56bc5b7c488b3184")


def _counted_lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each line is a count, and then that many entries. Its number, from 0, is the id of its user or item."""
    for number, line in read_lines(path):
        count, *entries = line.split()
        if count != str(len(entries)):
            raise InputError(f"{path}, line {number}: expected a count and that many entries. Get a fresh copy.")
        yield number - 1, entries


def _read_libraries(path: Path) -> Interactions:
    pairs = [(user, item) for user, items in _counted_lines(path) for item in items]
    return interactions_of(read_table(pd.DataFrame(pairs, columns=["user", "item"]), {"user": USER, "item": ITEM}))


def _read_words(path: Path) -> pd.DataFrame:
    """The column `words` maps each word's number to its count."""
    words_by_item = {}
    for item, entries in _counted_lines(path):
        try:
            words_by_item[str(item)] = {word: int(count) for word, count in (entry.split(":") for entry in entries)}
        except ValueError:
            raise InputError(f"{path}, line {item + 1}: expected entries like 17:2. Get a fresh copy.") from None
    return pd.DataFrame({"words": list(words_by_item.values())}, index=np.array(list(words_by_item), dtype=object))


class CiteULike(RatingsSource):
    """Its published split is the authors' "P = 10", in which a user trains on at most ten articles."""

    def published(self) -> list[Published]:
        return [_TRAIN, _TEST, _WORDS]

    def read_parts(self) -> tuple[list[Interactions], Provenance]:
        paths = {file: fetch(file) for file in self.published()}
        return [_read_libraries(paths[_TRAIN]), _read_libraries(paths[_TEST])], checked_provenance(paths)

    def joined(self, parts: list[Interactions], provenance: Provenance) -> Dataset:
        return super().joined(parts, provenance).with_items(_read_words(fetch(_WORDS)))

    def read(self) -> Dataset:
        return self.joined(*self.read_parts())
