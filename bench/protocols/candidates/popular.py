"""Items that a user has in no part, drawn in proportion to their training rows."""

import numpy as np

from bench.protocols.candidates.uniform import Uniform
from bench.protocols.split import Split


class Popular(Uniform):
    def weights(self, split: Split) -> np.ndarray:
        return split.train.item_counts
