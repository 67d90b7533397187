"""How a data set becomes the split that models are judged on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from bench.data.propensities import PropensityTable
from bench.data.provenance import Provenance
from bench.data.sources.source import DataSource, RatingsSource
from bench.data.specs import OptionalSource
from bench.protocols.availability import among_available
from bench.protocols.candidates.choice import Candidates, CandidatesSpec
from bench.protocols.listing import ListRules
from bench.protocols.repeats import refuse_half_set_repeats, without_false_repeats
from bench.protocols.split import Split
from bench.protocols.splits.given import GivenParts
from bench.protocols.splits.splitter import LoadDataset, SplitSpec, Splitter
from bench.protocols.splits.trials import Fold, tuning_split
from bench.protocols.weighting import Weighting, propensity_table
from bench.protocols.wording import events_in_words, filters_in_words, splitter_in_words, validation_in_words
from bench.support.digest import digest
from bench.support.errors import InputError
from bench.support.memory import free_leftovers
from bench.support.messages import say


class Protocol(ListRules):
    """The settings that decide what a model sees and what it is ranked on.

    Attributes:
        ties: whether equal scores go by id or by a seeded order. None leaves it to the convention.
        refit: the tested model also trains on the validation part.
        propensities: a file of them, or a word of `weighting.py`.
    """

    split: SplitSpec
    candidates: CandidatesSpec
    ties: Literal["id", "seed"] | None
    convention: str = "standard"
    refit: bool = False
    propensities: OptionalSource = None

    @property
    def has_seeded_ties(self) -> bool:
        """Unless `ties` says otherwise, the paper's convention and the libraries' keep their order by id."""
        if self.ties is None:
            return self.convention == "standard"
        return self.ties == "seed"

    def prepare(self, source: DataSource, splits: int = 1, load: LoadDataset | None = None) -> list["PreparedSplit"]:
        """Read the data once, and split it `splits` times.

        Args:
            load: stands for `source_of(source).load`, so that several protocols can share one reading.
        """
        ratings = self.source_of(source)
        first = self.split
        if self.refit and first.validation is False:
            first = first.but(validation=True)
        load = first.loader(ratings, load)
        first = first.settled(load)
        prepared = [self._prepared(ratings, splitter, load) for splitter in first.repeated(splits)]
        if self.propensities is not None:
            table = propensity_table(self.propensities, ratings, prepared[-1].split.train)
            prepared = [data.weighted_by(table) for data in prepared]
        if splits > 1:
            first.check_repeated([data.split.test for data in prepared])
        return prepared

    def _prepared(self, source: RatingsSource, splitter: Splitter, load: LoadDataset) -> "PreparedSplit":
        """The splitter's split, with this protocol's rules for seen items, ties and candidates."""
        split, provenance = splitter.load(source, load)
        free_leftovers(len(split.train))
        split = replace(
            split,
            exclude_seen=self.excludes_seen,
            duplicates=source.filters.duplicates,
            tie_seed=splitter.seed_for("ties"),
            ties_by_id=not self.has_seeded_ties,
            fallback=self.fallback,
            by_history=split.by_history or (not self.refit and splitter.scores_from_validation(split)),
        )
        held_out_rows = len(split.test)
        split = _with_relevant_test_rows(split, splitter)
        if self.repeats is None and not splitter.stored_by:
            refuse_half_set_repeats(split, provenance, source)
        if source.duplicates == "keep":
            split, provenance = without_false_repeats(split, provenance, splitter.subject(source.title), splitter)
        if self.available is not None:
            split = among_available(split, self.available, source)
        split = replace(split, unjudged_rows=held_out_rows - len(split.test))
        if (split.refitted if self.refit else split).offers_only_new_items:
            split = split.with_new_items
        tested = split.refitted if self.refit else split
        split = replace(split, negatives=self.candidates.negatives(tested, source))
        cold_users = split.cold_counts()["cold_users"]
        if cold_users:
            test_users = int((split.test.user_counts > 0).sum())
            fate = "count as 0" if self.fallback == "none" else f"get the list of {self.fallback}"
            say(
                f"{splitter.subject(source.title)}: {cold_users:,} of {test_users:,} test users have no training row. "
                f"Where a model cannot serve them they {fate}, unless warm_only=true leaves them out."
            )
        return PreparedSplit(source, splitter, split, provenance, self.candidates, self.refit)


def _with_relevant_test_rows(split: Split, splitter: Splitter) -> Split:
    test = split.test.relevant_rows()
    if not test:
        raise InputError(f"None of the {len(split.test):,} test rows of split={splitter.name} is of relevant_events.")
    return replace(split, test=test)


@dataclass(frozen=True, eq=False)
class PreparedSplit:
    """A data set, loaded and split, with the settings that made it."""

    source: RatingsSource
    splitter: Splitter
    split: Split
    provenance: Provenance
    candidates: Candidates
    refit: bool = False
    weighting: Weighting | None = None

    def weighted_by(self, table: PropensityTable | None) -> "PreparedSplit":
        """With propensities from the table or, without one, from the items' popularity."""
        is_given = isinstance(self.splitter, GivenParts)
        weighting = Weighting(
            table,
            logged_rows=len(self.split.known) + (0 if is_given else self.split.held_out_rows),
            test_is_apart=is_given,
            test_is_random=is_given and self.source.has_random_test_part,
        )
        return replace(self, split=weighting.applied(self.split), weighting=weighting)

    def for_trials(self, validation_users: int | None, fold: Fold | None = None) -> "PreparedSplit":
        """The one that tuning uses, which tests on the validation rows of all users or of a sample of that many.

        With `fold`, those rows are that fold of the training part.
        """
        split = tuning_split(self.split, self.splitter, validation_users, fold)
        candidates = self.candidates.for_validation(self.split.negatives)
        split = replace(split, negatives=candidates.negatives(split, self.source))
        weighting = self.weighting.for_trials if self.weighting else None
        split = weighting.applied(split) if weighting else split
        return replace(self, split=split, candidates=candidates, refit=False, weighting=weighting)

    @property
    def title(self) -> str:
        return self.source.title

    def in_words(self, ranks: bool) -> str:
        """The protocol in one line, for a table's notes. Unless a metric `ranks` items, it says nothing of lists."""
        clauses = [
            splitter_in_words(self.splitter),
            validation_in_words(self.split, self.refit),
            filters_in_words(self.source),
            *events_in_words(self.source),
        ]
        if self.provenance.held_out_repeats:
            clauses.append(f"{self.provenance.held_out_repeats:,} held-out rows left out as repeats")
        if self.weighting:
            clauses.append(self.weighting.in_words)
        return "; ".join([*clauses, *self._lists_in_words()] if ranks else clauses)

    def _lists_in_words(self) -> list[str]:
        clauses = []
        if self.split.available is None or self.split.negatives is not None:
            clauses.append(f"ranked among {self.candidates.describe()}")
        if self.split.available is not None:
            kind = "new" if self.split.offers_only_new_items else "available"
            clauses.append(f"only the {len(self.split.available):,} {kind} items are candidates")
        if self.split.fallback != "none" and self.split.cold_counts()["cold_users"]:
            clauses.append(f"cold users fall back on {self.split.fallback}")
        if not self.split.exclude_seen:
            clauses.append("seen items are not excluded")
        if not self.split.ties_by_id:
            clauses.append("ties in a seeded order")
        return clauses

    @property
    def params(self) -> dict[str, Any]:
        """The settings that its runs record."""
        return {
            "dataset": dict(self.source),
            "split": dict(self.splitter),
            "candidates": dict(self.candidates),
            "exclude_seen": self.split.exclude_seen,
            "ties": "id" if self.split.ties_by_id else "seed",
            "refit": self.refit,
            "available_items": None if self.split.available is None else len(self.split.available),
            "fallback": self.split.fallback,
            "propensities": self.weighting.in_words.removeprefix("propensities ") if self.weighting else None,
            "data_digest": self.split.digest,
        }

    @property
    def as_input(self) -> dict[str, Any]:
        """What its runs record as their input data."""
        parts = self.split.parts
        users, items = self.split.train.shape
        sizes = {f"{name}_rows": len(part) for name, part in parts.items()}
        return {
            "name": self.title,
            "digest": self.split.digest,
            "source": self.provenance.file,
            "profile": {"users": users, "items": items} | sizes,
            "parts": {name: (part.digest, len(part)) for name, part in parts.items()},
        }


def splits_digest(splits: Sequence[PreparedSplit]) -> str:
    """Of their rows and sampled candidates. A comparison's folder records it, to tell if it gets the same again."""
    parts = [[data.split.digest, data.split.negatives_digest] for data in splits]
    available = [data.split.available_digest for data in splits if data.split.available is not None]
    propensities = [data.split.propensities_digest for data in splits if data.weighting and data.weighting.table]
    return digest(parts, *available, *propensities)[:32]
