"""A whole plug-in. Try: recsys-bench run algorithm=examples/most_rated.py:MostRated"""

import numpy as np


class MostRated:
    deterministic = True  # optional: one fit then serves every seed

    def fit(self, train):
        self.counts = train.matrix.getnnz(axis=0)

    def score(self, users):
        return np.tile(self.counts, (len(users), 1))
