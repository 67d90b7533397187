"""What every split is. A config's `name` is the module here that defines its class."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Self

import numpy as np

from bench.data.datasets import Ratings
from bench.data.interactions import Interactions
from bench.data.provenance import Provenance
from bench.data.split import Split
from bench.errors import InputError
from bench.spec import Seed, Share, Spec, chosen_by

# An order of the rows and, in that order, which are held out.
Cut = tuple[np.ndarray, np.ndarray]
Loaded = Callable[[], tuple[Interactions, Provenance]]


class Rule(Spec):
    """A subclass gives `cut`, or `divide` if it makes more than two parts."""

    name: str
    seed: Seed = 42
    validation: bool | Share = False

    def cut(self, data: Interactions) -> Cut:
        raise NotImplementedError

    def divide(self, data: Interactions) -> Split:
        order, held = self.cut(data)
        return Split(data.take(order[~held]), data.take(order[held]))

    def for_validation(self) -> "Rule":
        """The rule that cuts a validation part from the training rows."""
        if self.validation_share is None:
            return self
        if "test_share" not in type(self).model_fields:
            raise InputError(f"split={self.name} holds out rows, not a share. Use split.validation=true.")
        return self.but(test_share=self.validation_share)

    def repeated(self, count: int) -> list[Self]:
        """This split and its successors, for `splits=N`."""
        return [self.but(seed=self.seed + number) for number in range(count)]

    @property
    def keeps_order(self) -> bool:
        """Whether a user's training rows stay in the file's order, which is their time where there is no other."""
        return False

    @property
    def validation_share(self) -> float | None:
        return self.validation if isinstance(self.validation, float) else None

    def _divided(self, data: Interactions, part: str) -> Split:
        split = self.divide(data)
        if not (split.train and split.test):
            raise InputError(
                f"split={self.name} leaves the {part if split.train else 'training'} part empty, "
                f"from {len(data):,} rows. Change its settings or choose another split."
            )
        return split

    def with_validation(self, split: Split) -> Split:
        inner = self.for_validation()._divided(split.train, "validation")
        return replace(split, train=inner.train, validation=inner.test, validation_history=inner.history)

    def apply(self, data: Interactions) -> Split:
        split = self._divided(data, "test")
        return self.with_validation(split) if self.validation else split

    def load(self, dataset: Ratings, loaded: Loaded | None = None) -> tuple[Split, Provenance]:
        """`loaded` stands for `dataset.load`, where several splits share one reading."""
        data, provenance = (loaded or dataset.load)()
        return self.apply(data), provenance

    def require_timestamps(self, data: Interactions) -> None:
        if not data.has_timestamps:
            raise InputError(
                f"split={self.name} needs real timestamps, and this data has none or they are all equal. "
                "Name the column with dataset.timestamp=COLUMN, or choose split=per_user."
            )


class Shuffling(Rule):
    """Sorts the rows by user and item before it shuffles them, so that only the seed decides."""

    def cut_shuffled(self, shuffled: Interactions) -> Cut:
        raise NotImplementedError

    def cut(self, data: Interactions) -> Cut:
        by_pair = data.pair_order()
        shuffled = np.random.RandomState(self.seed).permutation(by_pair)
        order, held = self.cut_shuffled(data.take(shuffled))
        is_held = np.zeros(len(data), dtype=bool)
        is_held[shuffled[order[held]]] = True
        return by_pair, is_held[by_pair]


def tails(order: np.ndarray, starts: np.ndarray, share: float) -> Cut:
    """Hold out the last `share` of each group. Halves round to even, as NumPy's do."""
    sizes = np.diff(starts)
    kept = np.rint((1 - share) * sizes).astype(np.int64)
    runs = np.column_stack([kept, sizes - kept]).ravel()
    return order, np.repeat(np.tile([False, True], len(sizes)), runs)


SplitSpec = Annotated[Rule, chosen_by("name", "bench.data.splitting", Rule)]
