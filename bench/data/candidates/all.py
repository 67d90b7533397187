"""Every unseen training item."""

from bench.data.candidates.choice import Candidates
from bench.data.datasets import Ratings
from bench.data.split import Split


class AllItems(Candidates):
    name: str = "all"

    def negatives(self, split: Split, dataset: Ratings) -> None:
        return None

    def describe(self) -> str:
        return "all items"
