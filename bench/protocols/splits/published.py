"""The split that a data set's publisher made."""

from bench.data.provenance import Provenance
from bench.data.sources.source import RatingsSource
from bench.protocols.split import Split
from bench.protocols.splits.given import GivenParts
from bench.protocols.splits.splitter import Loaded


class PublishedSplit(GivenParts):
    def load(self, dataset: RatingsSource, reader: Loaded | None = None) -> tuple[Split, Provenance]:
        (train, test), provenance = dataset.read_parts()
        return self.joined({"train": train, "test": test}, dataset, provenance)
