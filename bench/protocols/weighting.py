"""`propensities=...`: giving each row of a split the chance that it had of being in its part."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bench.data.interactions import Interactions
from bench.data.propensities import PropensityTable, estimated_from_popularity, read_propensities
from bench.data.sources.source import RatingsSource
from bench.protocols.split import Split

FROM_POPULARITY, PUBLISHED = "popularity", "published"


def is_keyword(setting: Any) -> bool:
    """Whether the setting `propensities` is a word, and no file or table."""
    return isinstance(setting, str) and setting in (FROM_POPULARITY, PUBLISHED)


def propensity_table(setting: Any, source: RatingsSource, train: Interactions) -> PropensityTable | None:
    """The table that the setting `propensities` names, or None if they are to be estimated."""
    if is_keyword(setting):
        return source.read_propensities() if setting == PUBLISHED else None
    return read_propensities(setting, source.side_format, train, source.id_column("user"), source.id_column("item"))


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

    def _weighted(self, rows: Interactions, split: Split, part_size: int) -> Interactions:
        """The rows, as some or all of a part that has `part_size` rows."""
        if self.table is None:
            return replace(rows, propensities=estimated_from_popularity(rows, split.train, part_size))
        return replace(rows, propensities=self.table.of(rows) * (part_size / self.logged_rows))

    def _weighted_test(self, split: Split) -> Interactions:
        if self.test_is_random:
            return replace(split.test, propensities=np.full(len(split.test), split.held_out_rows / split.pairs))
        if self.test_is_apart and self.table is not None:
            return replace(split.test, propensities=self.table.of(split.test))
        return self._weighted(split.test, split, split.held_out_rows)

    def applied(self, split: Split) -> Split:
        """The split with propensities for all the rows that a model trains on or is judged on."""
        changes: dict[str, Any] = {
            "train": self._weighted(split.train, split, len(split.train)),
            "test": self._weighted_test(split),
        }
        if split.validation is split.test:
            changes["validation"] = changes["test"]
        elif split.validation is not None:
            changes["whole_train"] = self._weighted(split.refitted.train, split, len(split.refitted.train))
        if split.unfiltered is not None:  # a model that stops early trains on a part of these
            rows = self._weighted(split.unfiltered.rows, split, len(split.train))
            changes["unfiltered"] = split.unfiltered._replace(rows=rows)
        return replace(split, **changes)
