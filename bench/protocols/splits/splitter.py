"""What every split is. A config's `name` is the module here that defines its class."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np

from bench.data.dataset import Dataset
from bench.data.filters import Filters
from bench.data.interactions import Interactions
from bench.data.provenance import Provenance
from bench.data.sources.source import RatingsSource
from bench.data.streams import Stream, row_hashes, stream_seed
from bench.protocols.split import Split
from bench.protocols.splits.periods import Window
from bench.support.errors import InputError
from bench.support.spec import Seed, Share, Spec, chosen_by

LoadDataset = Callable[[], Dataset]


class Cut(NamedTuple):
    """An order of the rows and, in that order, which are held out."""

    order: np.ndarray
    is_held: np.ndarray


class Splitter(Spec):
    """The settings under `split`. A subclass gives `cut`, or `divide` if it makes more than two parts.

    Callers use `load` for a source, `split_dataset` for a `Dataset`, or `apply` for bare rows.

    Attributes:
        validation: whether a validation part is cut from the training rows by the same rule, or its share of them.
        shuffle_train: without it, training rows stay in the order of the cut.
        stored_by: set for a comparison's folder of that release, whose random streams all started from the seed itself
            and whose sequences followed the rows.
    """

    name: str
    seed: Seed = 42
    validation: bool | Share = False
    shuffle_train: bool = True
    stored_by: Literal["0.2"] | None = None

    def cut(self, data: Interactions) -> Cut:
        """Which rows are held out."""
        raise NotImplementedError

    def divide(self, data: Interactions) -> Split:
        """The parts, before their rows are arranged and before any validation part is cut."""
        order, is_held = self.cut(data)
        return Split(data.take(order[~is_held]), data.take(order[is_held]))

    def for_validation(self) -> "Splitter":
        """The splitter that cuts a validation part from the training rows."""
        if self.validation_share is None:
            return self
        if "test_share" not in type(self).model_fields:
            raise InputError(f"split={self.name} holds out rows, not a share. Use split.validation=true.")
        return self.but(test_share=self.validation_share)

    def settled(self, load: LoadDataset) -> Self:
        """The same splitter, with any setting filled in whose default depends on the data."""
        return self

    @property
    def window(self) -> Window | None:
        """The time that it tests on, if it is one of a backtest's."""
        return None

    def subject(self, title: str) -> str:
        """What messages call the data set of this title, so that a backtest's windows can be told apart."""
        return f"{title}, {self.window}" if self.window else title

    def repeated(self, count: int) -> list[Self]:
        """This split and its successors, for `splits=N`."""
        return [self.but(seed=self.seed + number) for number in range(count)]

    def check_repeated(self, tests: list[Interactions]) -> None:
        """Refuse the test parts of `splits=N` if they are not N draws."""
        distinct = {np.sort(test.pair_keys()).tobytes() for test in tests}
        if len(distinct) < len(tests):
            raise InputError(
                f"split={self.name} gives the same test rows each time, so splits={len(tests)} adds nothing."
            )

    def seed_for(self, stream: Stream) -> int:
        """The seed to start this stream from."""
        if self.stored_by:  # undoes the offset that `stream_seed` will add
            return self.seed - stream_seed(0, stream)
        return self.seed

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
        history = None if split.history is None else self.shuffled(split.history)
        return replace(split, train=self.shuffled(split.train), history=history)

    def check_parts(self, train_rows: int, held_rows: int, held_part: str) -> None:
        """Refuse an empty part. `held_part` is "test" or "validation"."""
        if train_rows and held_rows:
            return
        empty_part = held_part if train_rows else "training"
        raise InputError(
            f"split={self.name} leaves the {empty_part} part empty, "
            f"from {train_rows + held_rows:,} rows. Change its settings or choose another split."
        )

    def _divide_and_check(self, data: Interactions, held_part: str) -> Split:
        split = self.divide(self.with_positions(data))
        self.check_parts(len(split.train), len(split.test), held_part)
        return split

    def divide_training_part(self, split: Split) -> Split:
        """A split of this one's training part."""
        return self._divide_and_check(split.train, "validation")

    def validation_splitter(self, split: Split) -> "Splitter":
        """Like `for_validation`, for a subclass whose choice depends on the rows."""
        return self.for_validation()

    def with_validation(self, split: Split) -> Split:
        """The split with a validation part cut from its training part. `refitted` puts it back."""
        inner = self.arranged(self.validation_splitter(split).divide_training_part(split))
        return replace(
            split,
            train=inner.train,
            validation=inner.test,
            validation_history=inner.history,
            whole_train=None if self.stored_by else split.train,
        )

    def apply(self, data: Interactions) -> Split:
        """Split rows that are already merged and filtered."""
        split = self.arranged(self._divide_and_check(data, "test"))
        return self.with_validation(split) if self.validation else split

    def split_dataset(self, dataset: Dataset, filters: Filters) -> tuple[Split, Provenance]:
        """Split the data set that `loader` gave, and say what became of its rows.

        Args:
            filters: the source's. They have been applied, unless a subclass's `loader` leaves that to this method.
        """
        return self.apply(dataset.interactions), dataset.provenance

    def loader(self, source: RatingsSource, load: LoadDataset | None = None) -> LoadDataset:
        """A function that loads the data set once, however many splits call it. `load` stands for `source.load`."""
        return load or cache(source.load)

    def load(self, source: RatingsSource, loader: LoadDataset | None = None) -> tuple[Split, Provenance]:
        """Load the source's data set, with `loader` if one is shared, and split it."""
        loader = loader or self.loader(source)
        return self.split_dataset(loader(), source.filters)


class Shuffling(Splitter):
    """Sorts the rows by user and item before it shuffles them, so that only the seed decides."""

    def cut_shuffled(self, shuffled: Interactions) -> Cut:
        """Like `cut`, for rows that are in a random order."""
        raise NotImplementedError

    def cut(self, data: Interactions) -> Cut:
        by_pair = data.pair_order()
        shuffled = np.random.RandomState(self.seed).permutation(by_pair)
        cut = self.cut_shuffled(data.take(shuffled))
        is_held = np.zeros(len(data), dtype=bool)
        is_held[shuffled[cut.order[cut.is_held]]] = True
        return Cut(by_pair, is_held[by_pair])


def tails(order: np.ndarray, starts: np.ndarray, share: float) -> Cut:
    """Hold out the last `share` of each group `order[starts[g]:starts[g + 1]]`. Halves round to even, as NumPy's do."""
    sizes = np.diff(starts)
    kept = np.rint((1 - share) * sizes).astype(np.int64)
    # Each group is a run of kept rows and then a run of held-out ones.
    run_lengths = np.column_stack([kept, sizes - kept]).ravel()
    return Cut(order, np.repeat(np.tile([False, True], len(sizes)), run_lengths))


SplitSpec = Annotated[Splitter, chosen_by("name", "bench.protocols.splits", Splitter)]
