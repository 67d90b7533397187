"""The split that a data set's publisher made."""

from bench.data.provenance import Provenance
from bench.data.sources.source import RatingsSource
from bench.protocols.split import Split
from bench.protocols.splits.given import GivenParts
from bench.protocols.splits.splitter import LoadDataset


class PublishedSplit(GivenParts):
    def load(self, source: RatingsSource, loader: LoadDataset | None = None) -> tuple[Split, Provenance]:
        (train, test), provenance = source.read_parts()
        return self.joined({"train": train, "test": test}, source, provenance)
