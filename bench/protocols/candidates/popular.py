"""Items that a user has in no part, drawn in proportion to their training rows."""

import numpy as np

from bench.protocols.candidates.uniform import Uniform


class Popular(Uniform):
    def weights(self, counts: np.ndarray) -> np.ndarray:
        return counts
