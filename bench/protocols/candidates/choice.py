"""What every set of candidates is. A config's `name` is the module here that defines its class."""

from typing import Annotated

from scipy import sparse

from bench.data.sources.source import RatingsSource
from bench.protocols.split import Split
from bench.support.spec import Spec, chosen_by


class Candidates(Spec):
    name: str

    def negatives(self, split: Split, dataset: RatingsSource) -> sparse.csr_matrix | None:
        """Each test user's candidates beside their held-out items. None stands for every unseen training item."""
        raise NotImplementedError

    def for_validation(self, test_negatives: sparse.csr_matrix | None) -> "Candidates":
        return self

    def describe(self) -> str:
        raise NotImplementedError


CandidatesSpec = Annotated[Candidates, chosen_by("name", "bench.protocols.candidates", Candidates)]
