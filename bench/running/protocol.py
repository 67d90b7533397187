"""How a data set becomes the split that models are judged on, and how that is put in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePath
from typing import Any, Literal

import numpy as np

from bench.data.candidates.choice import Candidates, CandidatesSpec
from bench.data.datasets import Dataset, Ratings
from bench.data.provenance import Provenance
from bench.data.specs import source_name
from bench.data.split import Split
from bench.data.splitting.rule import Loaded, Rule, SplitSpec
from bench.data.splitting.trials import tuning_split
from bench.digest import digest
from bench.errors import InputError
from bench.messages import say, warn
from bench.spec import Spec


class Protocol(Spec):
    split: SplitSpec
    candidates: CandidatesSpec
    exclude_seen: bool
    ties: Literal["id", "seed"]
    refit: bool = False

    def prepare(self, dataset: Dataset, splits: int = 1, loaded: Loaded | None = None) -> list["Prepared"]:
        """Each of `splits` splits. The data is read once."""
        ratings = dataset.as_ratings()
        first = self.split.but(validation=True) if self.refit and self.split.validation is False else self.split
        loaded = loaded or cache(ratings.load)
        prepared = [self.of(ratings, rule, *rule.load(ratings, loaded)) for rule in first.repeated(splits)]
        if splits > 1 and len({np.sort(own.split.test.pair_keys()).tobytes() for own in prepared}) < splits:
            raise InputError(
                f"split={self.split.name} gives the same test rows each time, so splits={splits} adds nothing."
            )
        return prepared

    def of(self, dataset: Ratings, rule: Rule, split: Split, provenance: Provenance) -> "Prepared":
        split = replace(split, exclude_seen=self.exclude_seen, tie_seed=rule.seed if self.ties == "seed" else None)
        if dataset.duplicates == "keep":  # an item is relevant once, however often it comes
            validation = split.validation and split.validation.first_of_each_pair()
            split = replace(split, test=split.test.first_of_each_pair(), validation=validation)
            if again := int(split.seen[split.test.users.copy(), split.test.items.copy()].sum()):
                warn(
                    f"{again:,} test rows repeat an item that their user has seen. Only exclude_seen=false can list it."
                )
        split = replace(split, negatives=self.candidates.negatives(split.refitted if self.refit else split, dataset))
        if cold := split.cold_counts()["cold_users"]:
            say(
                f"{dataset.title}: {cold:,} of {int((split.test.user_counts > 0).sum()):,} test users have no "
                "training row. They get no list and count as 0, unless warm_only=true leaves them out."
            )
        return Prepared(dataset, rule, split, provenance, self.candidates, self.refit)


def _text(value: Any) -> str:
    return "|".join(value) if isinstance(value, tuple) else PurePath(source_name(value)).name


def _listed(values: dict[str, Any]) -> str:
    return ", ".join(
        f"{name}={value if isinstance(value, int | float) else _text(value)}" for name, value in values.items()
    )


@dataclass(frozen=True, eq=False)
class Prepared:
    """A data set, loaded and split, with the settings that made it."""

    dataset: Ratings
    rule: Rule
    split: Split
    provenance: Provenance
    candidates: Candidates
    refit: bool = False

    def for_trials(self, validation_users: int | None) -> "Prepared":
        split = tuning_split(self.split, self.rule, validation_users)
        candidates = self.candidates.for_validation(self.split.negatives)
        split = replace(split, negatives=candidates.negatives(split, self.dataset))
        return replace(self, split=split, candidates=candidates, refit=False)

    @property
    def title(self) -> str:
        return self.dataset.title

    @property
    def in_words(self) -> str:
        split, dataset = self.split, self.dataset
        own = {name: value for name, value in self.rule if value is not None and name not in ("name", "validation")}
        filters = {name: value for name in ("min_rating", "item_core", "core") if (value := getattr(dataset, name))}
        filters |= {"duplicates": dataset.duplicates} if dataset.duplicates != "latest" else {}
        filters |= getattr(dataset, "where", None) or {}
        rows = f"{len(split.validation or ()):,} validation rows"
        parts = [
            f"Split {self.rule.name} ({_listed(own)})",
            "no validation part"
            if not split.validation
            else f"refitted with the {rows}"
            if self.refit
            else f"{rows}, not trained on",
            f"filters {_listed(filters)}" if filters else "no filters",
            f"ranked among {self.candidates.describe()}"
            + ("" if split.exclude_seen else "; seen items are not excluded"),
            *([] if split.tie_seed is None else ["ties in a seeded order"]),
        ]
        return "; ".join(parts)

    @property
    def params(self) -> dict[str, Any]:
        own = {"dataset": dict(self.dataset), "split": dict(self.rule), "candidates": dict(self.candidates)}
        own_rules = {"exclude_seen": self.split.exclude_seen, "ties": "id" if self.split.tie_seed is None else "seed"}
        return own | own_rules | {"refit": self.refit, "data_digest": self.split.digest}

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


def splits_digest(splits: Sequence[Prepared]) -> str:
    return digest([[own.split.digest, own.split.negatives_digest] for own in splits])[:32]
