"""A model of sequences. Try: recsys-bench run algorithm=examples/last_item.py:Follows split=next_item"""

import numpy as np


class Follows:
    def fit(self, train):  # train.sequences: each user's item indices, oldest first
        self.steps = np.zeros((train.shape[1], train.shape[1]))
        for sequence in train.sequences:
            np.add.at(self.steps, (sequence[:-1], sequence[1:]), 1)
        self.last = np.array([sequence[-1] for sequence in train.sequences])

    def score(self, users):
        return self.steps[self.last[users]]

    def score_histories(self, histories):  # from what users have done, not from who they are
        return self.steps[[sequence[-1] for sequence in histories.sequences]]
