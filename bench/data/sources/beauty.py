"""Amazon Beauty as in BERT4Rec, from Klenitskiy and Vasilev. Its rows are in order of time."""

from bench.data.dataset import Dataset
from bench.data.sources.downloads import checked_provenance
from bench.data.sources.publishers import KLENITSKIY, Published
from bench.data.sources.ratings_file import read_known_layout
from bench.data.sources.source import RatingsSource

_FILE = Published("beauty.txt", KLENITSKIY, 3_912_093, "dd90fb68bf1f5a5533d8202e24dd042b", "beauty/beauty.txt")


class Beauty(RatingsSource):
    def published(self) -> list[Published]:
        return [_FILE]

    def read(self) -> Dataset:
        path = self.locate()
        return Dataset(read_known_layout(path, ("user", "item")), checked_provenance({_FILE: path}))
