"""Items that a user has in no part, drawn in proportion to their training rows."""

import numpy as np

from bench.protocols.candidates.uniform import Uniform
from bench.protocols.split import Split
from bench.support.errors import InputError


class Popular(Uniform):
    def weights(self, split: Split) -> np.ndarray:
        if split.offers_only_new_items:
            raise InputError("candidates=popular needs items with a training row, and only new ones are available.")
        return split.train.item_counts
