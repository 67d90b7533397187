"""What every split is. A config's `name` is the module here that defines its class."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Annotated, Literal, Self

import numpy as np

from bench.data.interactions import Interactions
from bench.data.provenance import Provenance
from bench.data.sources.source import RatingsSource
from bench.data.streams import Stream, row_hashes, stream_seed
from bench.protocols.split import Split
from bench.support.errors import InputError
from bench.support.spec import Seed, Share, Spec, chosen_by

# An order of the rows and, in that order, which are held out.
Cut = tuple[np.ndarray, np.ndarray]
Loaded = Callable[[], tuple[Interactions, Provenance]]


class Splitter(Spec):
    """A subclass gives `cut`, or `divide` if it makes more than two parts.

    Without `shuffle_train`, training rows stay in the order of the cut. `stored_by` is set for a comparison's folder
    of that release, whose random streams all started from the seed itself and whose sequences followed the rows.
    """

    name: str
    seed: Seed = 42
    validation: bool | Share = False
    shuffle_train: bool = True
    stored_by: Literal["0.2"] | None = None

    def cut(self, data: Interactions) -> Cut:
        raise NotImplementedError

    def divide(self, data: Interactions) -> Split:
        order, held = self.cut(data)
        return Split(data.take(order[~held]), data.take(order[held]))

    def for_validation(self) -> "Splitter":
        """The rule that cuts a validation part from the training rows."""
        if self.validation_share is None:
            return self
        if "test_share" not in type(self).model_fields:
            raise InputError(f"split={self.name} holds out rows, not a share. Use split.validation=true.")
        return self.but(test_share=self.validation_share)

    def repeated(self, count: int) -> list[Self]:
        """This split and its successors, for `splits=N`."""
        return [self.but(seed=self.seed + number) for number in range(count)]

    def check_repeated(self, tests: list[Interactions]) -> None:
        """Refuse the test parts of `splits=N` if they are not N draws."""
        if len({np.sort(test.pair_keys()).tobytes() for test in tests}) < len(tests):
            raise InputError(
                f"split={self.name} gives the same test rows each time, so splits={len(tests)} adds nothing."
            )

    def seed_for(self, stream: Stream) -> int:
        """The seed to start this stream from."""
        return self.seed - stream_seed(0, stream) if self.stored_by else self.seed

    @property
    def validation_share(self) -> float | None:
        return self.validation if isinstance(self.validation, float) else None

    def scores_from_validation(self, split: Split) -> bool:
        """Whether the validation rows join the history that users are scored from."""
        return False

    def with_positions(self, data: Interactions) -> Interactions:
        """Fix the order of each user's sequence before the rows move: the file's, or a seeded one among equal times."""
        if data.positions is not None:
            return data
        if not data.has_timestamps:
            return replace(data, positions=np.arange(len(data)))
        if self.shuffle_train:  # the rows' order will be a seeded one
            return data
        return replace(data, positions=(row_hashes(data, self.seed) >> np.uint64(32)).astype(np.uint32))

    def shuffled(self, rows: Interactions) -> Interactions:
        """The rows in the order in which a model gets them."""
        return rows.take(np.argsort(row_hashes(rows, self.seed))) if self.shuffle_train else rows

    def arranged(self, split: Split) -> Split:
        """The split with its rows in their final order."""
        if self.stored_by:
            return split.with_parts({name: replace(part, positions=None) for name, part in split.parts.items()})
        known = {name: part for name, part in split.parts.items() if name in ("train", "history")}
        return split.with_parts({name: self.shuffled(part) for name, part in known.items()})

    def check_parts(self, train_rows: int, held_rows: int, held_part: str) -> None:
        if not (train_rows and held_rows):
            raise InputError(
                f"split={self.name} leaves the {held_part if train_rows else 'training'} part empty, "
                f"from {train_rows + held_rows:,} rows. Change its settings or choose another split."
            )

    def divided(self, data: Interactions, held_part: str) -> Split:
        split = self.divide(self.with_positions(data))
        self.check_parts(len(split.train), len(split.test), held_part)
        return split

    def divided_again(self, split: Split) -> Split:
        """A split of this one's training part."""
        return self.divided(split.train, "validation")

    def validation_rule(self, split: Split) -> "Splitter":
        return self.for_validation()

    def with_validation(self, split: Split) -> Split:
        """The split with a validation part cut from its training part. `refitted` puts it back."""
        inner = self.arranged(self.validation_rule(split).divided_again(split))
        return replace(
            split,
            train=inner.train,
            validation=inner.test,
            validation_history=inner.history,
            whole_train=None if self.stored_by else split.train,
        )

    def apply(self, data: Interactions) -> Split:
        """Split rows that are already merged and filtered."""
        split = self.arranged(self.divided(data, "test"))
        return self.with_validation(split) if self.validation else split

    def reader(self, dataset: RatingsSource, loaded: Loaded | None = None) -> Loaded:
        """What `load` reads with, so that several splits share one reading. `loaded` stands for `dataset.load`."""
        return loaded or cache(dataset.load)

    def load(self, dataset: RatingsSource, reader: Loaded | None = None) -> tuple[Split, Provenance]:
        data, provenance = (reader or self.reader(dataset))()
        return self.apply(data), provenance


class Shuffling(Splitter):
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


SplitSpec = Annotated[Splitter, chosen_by("name", "bench.protocols.splits", Splitter)]
