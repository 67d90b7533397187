"""Every recommendable item that the user has not seen."""

from bench.data.sources.source import RatingsSource
from bench.protocols.candidates.choice import Candidates
from bench.protocols.split import Split


class AllItems(Candidates):
    name: str = "all"

    def negatives(self, split: Split, source: RatingsSource) -> None:
        return None

    def describe(self) -> str:
        return "all items"
