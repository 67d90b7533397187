"""Parts that someone else has cut, brought onto one set of ids."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np

from bench.data.datasets import Ratings
from bench.data.filters import merge_repeats
from bench.data.interactions import Interactions, concatenate
from bench.data.provenance import Provenance
from bench.data.split import Split
from bench.data.splitting.per_user import PerUser
from bench.data.splitting.rule import Rule
from bench.errors import InputError
from bench.messages import warn

_VALIDATION_SHARE = 0.2


class GivenParts(Rule):
    @property
    def keeps_order(self) -> bool:
        return self.validation is not True and self.validation_share is None

    def for_validation(self) -> Rule:
        return PerUser(seed=self.seed, test_share=self.validation_share or _VALIDATION_SHARE)

    def repeated(self, count: int) -> list[Self]:
        if count > 1:
            raise InputError(f"split={self.name} is one split, so it cannot give splits={count}.")
        return [self]

    def joined(
        self, read: Mapping[str, Interactions], dataset: Ratings, provenance: Provenance
    ) -> tuple[Split, Provenance]:
        """`read` has the parts by their names in a `Split`, with the test part last."""
        merged = [merge_repeats(part, dataset.duplicates) for part in read.values()]
        data = dataset.with_items(concatenate(*merged))
        part_of = np.repeat(np.arange(len(merged)), [len(part) for part in merged])
        first = np.sort(np.unique(data.pair_keys(), return_index=True)[1])
        if len(first) < len(data) and dataset.duplicates != "keep":
            warn(f"{len(data) - len(first):,} held-out rows repeat a pair of an earlier part, and were left out.")
            data, part_of = data.take(first), part_of[first]
        keep = dataset.passing_rows(data)
        data, part_of = data.take(np.flatnonzero(keep)).compact()[0], part_of[keep]
        parts = {
            name: replace(data.take(np.flatnonzero(part_of == number)), has_ratings=part.has_ratings)
            for number, (name, part) in enumerate(read.items())
        }
        for name in (name for name, part in parts.items() if not part):
            raise InputError(f"No row of the {name} file is left after removing repeats and filtering.")
        split = Split(parts["train"], parts["test"], parts.get("validation"), parts.get("history"))
        split = replace(split, by_history="history" in parts)
        if not split.served[split.test.users].any():
            raise InputError(
                f"No user of the test file, such as {data.user_ids[split.test.users[0]]!r}, is among those of "
                f"the training file, such as {data.user_ids[split.train.users[0]]!r}. New users need split.history."
            )
        repeats = sum(map(len, read.values())) - sum(map(len, merged))
        provenance = replace(provenance, repeated_pairs=repeats, filtered_rows=int((~keep).sum()))
        provenance.tell(dataset.title)
        return (self.with_validation(split) if self.validation and not split.validation else split), provenance
