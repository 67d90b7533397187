"""ML-1M as Kang and McAuley prepared it, in Klenitskiy and Vasilev's copy. Its rows are in order of time.

Many of ML-1M's ratings share a timestamp. This file fixes their order, on which a next-item result depends.
"""

import hashlib
from dataclasses import replace
from pathlib import Path

from bench.data.dataset import Dataset
from bench.data.provenance import Provenance
from bench.data.sources.downloads import can_download, fetch, find
from bench.data.sources.movielens import MovieLens
from bench.data.sources.publishers import KLENITSKIY, Published
from bench.data.sources.ratings_file import read_known_layout
from bench.data.sources.source import RatingsSource
from bench.support.errors import MissingData

_FILE = Published("ml-1m.txt", KLENITSKIY, in_first_line=b" ")
_GIT_ID_PREFIX = "9ab8e3ed"  # of the file in the authors' repository. No whole checksum is on record
_SAME_ROWS = MovieLens(name="ml-1m", reader="movielens", item_core=5)


class MovieLensSequences(RatingsSource):
    """With `stand_in`, ML-1M itself is read if the authors' file cannot be had, and is marked as differing."""

    stand_in: bool = False

    def published(self) -> list[Published]:
        is_out_of_reach = not (find(_FILE) or can_download(_FILE))
        return _SAME_ROWS.published() if self.stand_in and is_out_of_reach else [_FILE]

    def read(self) -> Dataset:
        try:
            path = fetch(_FILE)
        except MissingData as missing:
            if not self.stand_in:
                raise
            return _read_stand_in(missing)
        is_the_authors = _git_id(path).startswith(_GIT_ID_PREFIX)
        difference = None if is_the_authors else f"this {_FILE.name} is not the authors' file"
        return Dataset(read_known_layout(path, ("user", "item")), Provenance(str(path), difference))


def _read_stand_in(missing: MissingData) -> Dataset:
    try:
        dataset = _SAME_ROWS.load()
    except MissingData:
        raise missing from None  # the authors' file is the one to get
    difference = (
        f"the authors' {_FILE.name} is not at hand, so its rows come from ML-1M, "
        "where those of equal timestamps lie in another order"
    )
    return replace(dataset, provenance=Provenance(dataset.provenance.file, difference))


def _git_id(path: Path) -> str:
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()
