"""The split that a data set's publisher made."""

from bench.data.datasets import Ratings
from bench.data.provenance import Provenance
from bench.data.split import Split
from bench.data.splitting.given import GivenParts
from bench.data.splitting.rule import Loaded


class PublishedSplit(GivenParts):
    def load(self, dataset: Ratings, reader: Loaded | None = None) -> tuple[Split, Provenance]:
        (train, test), provenance = dataset.read_parts()
        return self.joined({"train": train, "test": test}, dataset, provenance)
