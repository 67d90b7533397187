"""How a data set becomes the split that models are judged on, and how that is put in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any, Literal

from bench.data.provenance import Provenance
from bench.data.sources.source import DataSource, RatingsSource
from bench.data.specs import source_name
from bench.protocols.candidates.choice import Candidates, CandidatesSpec
from bench.protocols.split import Split
from bench.protocols.splits.splitter import Loaded, SplitSpec, Splitter
from bench.protocols.splits.trials import tuning_split
from bench.support.digest import digest
from bench.support.errors import InputError
from bench.support.messages import say
from bench.support.spec import Spec

_NOT_LISTED = ("name", "validation", "stored_by")


class Protocol(Spec):
    split: SplitSpec
    candidates: CandidatesSpec
    exclude_seen: bool
    ties: Literal["id", "seed"] | None
    convention: str = "standard"
    refit: bool = False

    @property
    def has_seeded_ties(self) -> bool:
        """Unless `ties` says otherwise, the paper's convention and the libraries' keep their order by id."""
        return self.convention == "standard" if self.ties is None else self.ties == "seed"

    def prepare(self, dataset: DataSource, splits: int = 1, loaded: Loaded | None = None) -> list["PreparedSplit"]:
        """Each of `splits` splits. The data is read once, and `loaded` stands for `dataset.load`."""
        ratings = dataset.as_ratings()
        first = self.split.but(validation=True) if self.refit and self.split.validation is False else self.split
        reader = first.reader(ratings, loaded)
        prepared = [self.of(ratings, splitter, *splitter.load(ratings, reader)) for splitter in first.repeated(splits)]
        if splits > 1:
            first.check_repeated([data.split.test for data in prepared])
        return prepared

    def of(self, dataset: RatingsSource, splitter: Splitter, split: Split, provenance: Provenance) -> "PreparedSplit":
        """The split that `rule` made, with this protocol's rules for seen items, ties and candidates."""
        split = replace(
            split,
            exclude_seen=self.exclude_seen,
            tie_seed=splitter.seed_for("ties"),
            ties_by_id=not self.has_seeded_ties,
            by_history=split.by_history or (not self.refit and splitter.scores_from_validation(split)),
        )
        if dataset.duplicates == "keep":
            split, provenance = _without_repeats(split, provenance, dataset, splitter)
        split = replace(split, negatives=self.candidates.negatives(split.refitted if self.refit else split, dataset))
        if cold := split.cold_counts()["cold_users"]:
            say(
                f"{dataset.title}: {cold:,} of {int((split.test.user_counts > 0).sum()):,} test users have no "
                "training row. They get no list and count as 0, unless warm_only=true leaves them out."
            )
        return PreparedSplit(dataset, splitter, split, provenance, self.candidates, self.refit)


def _without_repeats(
    split: Split, provenance: Provenance, dataset: RatingsSource, splitter: Splitter
) -> tuple[Split, Provenance]:
    """Where repeats are kept, an item is still relevant only once, and only if it could be a true hit."""
    new_rows = split.new_test_rows()
    if left_out := len(split.test) - len(new_rows):
        what = "repeat an item that their user has seen" if split.exclude_seen else "are copies of a known row"
        remedy = " With exclude_seen=false, a repeat at a later time counts." if split.exclude_seen else ""
        if not new_rows:
            raise InputError(f"All {left_out:,} test rows of {dataset.title} {what}.{remedy}")
        say(f"{dataset.title}: {left_out:,} test rows {what}, and were left out.{remedy}")
        provenance = replace(provenance, held_out_repeats=left_out)
        if splitter.stored_by:
            provenance = provenance.differing(
                f"release {splitter.stored_by} counted {left_out:,} test rows that {what}"
            )
    validation = split.validation and split.validation.first_of_each_pair()
    return replace(split, test=new_rows.first_of_each_pair(), validation=validation), provenance


def _text(value: Any) -> str:
    return "|".join(value) if isinstance(value, tuple) else PurePath(source_name(value)).name


def _listed(values: dict[str, Any]) -> str:
    return ", ".join(
        f"{name}={value if isinstance(value, int | float) else _text(value)}" for name, value in values.items()
    )


@dataclass(frozen=True, eq=False)
class PreparedSplit:
    """A data set, loaded and split, with the settings that made it."""

    source: RatingsSource
    splitter: Splitter
    split: Split
    provenance: Provenance
    candidates: Candidates
    refit: bool = False

    def for_trials(self, validation_users: int | None) -> "PreparedSplit":
        split = tuning_split(self.split, self.splitter, validation_users)
        candidates = self.candidates.for_validation(self.split.negatives)
        split = replace(split, negatives=candidates.negatives(split, self.source))
        return replace(self, split=split, candidates=candidates, refit=False)

    @property
    def title(self) -> str:
        return self.source.title

    @property
    def in_words(self) -> str:
        split, dataset = self.split, self.source
        settings = {name: value for name, value in self.splitter if value is not None and name not in _NOT_LISTED}
        for name in ("shuffle_train", "filter_on"):  # listed only where they were changed
            if name in settings and settings[name] == type(self.splitter).model_fields[name].default:
                del settings[name]
        left_out = self.provenance.held_out_repeats
        filters = {name: value for name in ("min_rating", "item_core", "core") if (value := getattr(dataset, name))}
        filters |= {"duplicates": dataset.duplicates} if dataset.duplicates != "latest" else {}
        filters |= getattr(dataset, "where", None) or {}
        rows = f"{len(split.validation or ()):,} validation rows"
        parts = [
            f"Split {self.splitter.name} ({_listed(settings)})",
            "no validation part"
            if not split.validation
            else f"refitted with the {rows}"
            if self.refit
            else f"{rows}, not trained on",
            f"filters {_listed(filters)}" if filters else "no filters",
            *([f"{left_out:,} held-out rows left out as repeats"] if left_out else []),
            f"ranked among {self.candidates.describe()}"
            + ("" if split.exclude_seen else "; seen items are not excluded"),
            *([] if split.ties_by_id else ["ties in a seeded order"]),
        ]
        return "; ".join(parts)

    @property
    def params(self) -> dict[str, Any]:
        specs = {"dataset": dict(self.source), "split": dict(self.splitter), "candidates": dict(self.candidates)}
        rules = {"exclude_seen": self.split.exclude_seen, "ties": "id" if self.split.ties_by_id else "seed"}
        return specs | rules | {"refit": self.refit, "data_digest": self.split.digest}

    @property
    def as_input(self) -> dict[str, Any]:
        sizes = {f"{name}_rows": len(part) for name, part in self.split.parts.items()}
        profile = dict(zip(("users", "items"), self.split.train.shape, strict=True)) | sizes
        parts = {name: (part.digest, len(part)) for name, part in self.split.parts.items()}
        return {
            "name": self.title,
            "digest": self.split.digest,
            "source": self.provenance.file,
            "profile": profile,
            "parts": parts,
        }


def splits_digest(splits: Sequence[PreparedSplit]) -> str:
    return digest([[data.split.digest, data.split.negatives_digest] for data in splits])[:32]
