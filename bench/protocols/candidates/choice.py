"""What every set of candidates is. A config's `name` is the module here that defines its class."""

from typing import Annotated

from scipy import sparse

from bench.data.sources.source import RatingsSource
from bench.protocols.split import Split
from bench.support.spec import Spec, chosen_by


class Candidates(Spec):
    """The settings under `candidates`. A subclass gives `negatives` and `describe`."""

    name: str

    def negatives(self, split: Split, source: RatingsSource) -> sparse.csr_matrix | None:
        """Each test user's candidates beside their held-out items, as a mask of users x items.

        They are among `split.recommendable`. None stands for all of those that the user has not seen.
        """
        raise NotImplementedError

    def for_validation(self, test_negatives: sparse.csr_matrix | None) -> "Candidates":
        """The choice that tuning uses, given what `negatives` returned for the test part."""
        return self

    def describe(self) -> str:
        """The words that follow "ranked among" in a table's notes."""
        raise NotImplementedError


CandidatesSpec = Annotated[Candidates, chosen_by("name", "bench.protocols.candidates", Candidates)]
