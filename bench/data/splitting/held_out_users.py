"""A share of the users never trains. Of each one's rows, a share is the test and the rest their history."""

import numpy as np

from bench.data.interactions import Interactions
from bench.data.split import Split
from bench.data.splitting.per_user import PerUser
from bench.data.splitting.rule import Rule
from bench.spec import Share


class HeldOutUsers(Rule):
    users: Share
    test_share: Share

    def divide(self, data: Interactions) -> Split:
        present = np.flatnonzero(data.user_counts)
        chosen = np.random.RandomState(self.seed).permutation(present)[: round(self.users * len(present))]
        order, held = PerUser(seed=self.seed, test_share=self.test_share).cut(data)
        is_test, is_new = np.zeros(len(data), dtype=bool), np.isin(data.users, chosen)
        is_test[order[held]] = True
        rows = order if data.has_timestamps else np.arange(len(data))
        train, test, history = (data.take(rows[part[rows]]) for part in (~is_new, is_new & is_test, is_new & ~is_test))
        return Split(train, test, history=history, by_history=True)

    def for_validation(self) -> Rule:
        return self.but(users=self.validation_share or self.users)
