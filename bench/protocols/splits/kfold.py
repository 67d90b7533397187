"""One of several random folds."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field

from bench.data.interactions import Interactions
from bench.protocols.splits.random import RandomRows
from bench.protocols.splits.splitter import Cut, Shuffling, Splitter
from bench.support.errors import InputError
from bench.support.spec import Count, CountOrZero


class KFold(Shuffling):
    folds: Annotated[Count, Field(ge=2)]
    fold: CountOrZero

    def cut_shuffled(self, shuffled: Interactions) -> Cut:
        if self.fold >= self.folds:
            raise InputError(f"split.fold={self.fold} is out of range: folds run from 0 to {self.folds - 1}.")
        places = np.arange(len(shuffled))
        return Cut(places, places % self.folds == self.fold)

    def for_validation(self) -> Splitter:
        one_fold = 1 / max(self.folds - 1, 2)
        return RandomRows(seed=self.seed, test_share=self.validation_share or one_fold)

    def repeated(self, count: int) -> list[Self]:
        if count > 1 and self.fold + count > self.folds:
            raise InputError(f"splits={count} from fold {self.fold} on needs more than split.folds={self.folds}.")
        return [self.but(fold=self.fold + number) for number in range(count)]
