"""`propensities=...`: giving each row of a split the chance that it had of being in its part."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bench.data.interactions import Interactions
from bench.data.propensities import PropensityTable, estimated_from_popularity
from bench.protocols.split import Split

FROM_POPULARITY, PUBLISHED = "popularity", "published"


def is_keyword(setting: Any) -> bool:
    """Whether the setting `propensities` is a word, and no file or table."""
    return isinstance(setting, str) and setting in (FROM_POPULARITY, PUBLISHED)


@dataclass(frozen=True, eq=False)
class Weighting:
    """Where a split's propensities come from.

    Attributes:
        table: None estimates them from the training part's popularity.
        logged_rows: how many rows the table describes. A part that holds a share of those gets that share of each
            propensity.
        test_is_apart: the test part was given, and not cut from those rows.
        test_is_random: its pairs were drawn alike, and so need no correction.
    """

    table: PropensityTable | None
    logged_rows: int
    test_is_apart: bool = False
    test_is_random: bool = False

    @property
    def in_words(self) -> str:
        origin = "estimated from popularity" if self.table is None else f"from {self.table.name}"
        return f"propensities {origin}" + (", and equal ones for the test part" if self.test_is_random else "")

    @property
    def for_trials(self) -> "Weighting":
        """Their test part is cut from the logged rows."""
        return replace(self, test_is_apart=False, test_is_random=False)

    def _weighted(self, rows: Interactions, split: Split, share: float | None = None) -> Interactions:
        if self.table is None:
            return replace(rows, propensities=estimated_from_popularity(rows, split.train))
        return replace(rows, propensities=self.table.of(rows) * (share or len(rows) / self.logged_rows))

    def applied(self, split: Split) -> Split:
        """The split with propensities for all the rows that a model trains on or is judged on."""
        changes: dict[str, Any] = {"train": self._weighted(split.train, split)}
        if self.test_is_random:
            changes["test"] = replace(split.test, propensities=np.full(len(split.test), len(split.test) / split.pairs))
        else:
            changes["test"] = self._weighted(split.test, split, share=1 if self.test_is_apart else None)
        if split.validation is split.test:
            changes["validation"] = changes["test"]
        elif split.validation is not None:
            changes["whole_train"] = self._weighted(split.refitted.train, split)
        if split.unfiltered is not None:  # a model that stops early trains on a part of these
            share = len(split.train) / self.logged_rows
            changes["unfiltered"] = split.unfiltered._replace(rows=self._weighted(split.unfiltered.rows, split, share))
        return replace(split, **changes)
