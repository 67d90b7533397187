"""A share of the users never trains. Of each one's rows, a share is the test and the rest their history."""

import numpy as np

from bench.data.interactions import Interactions
from bench.protocols.split import Split
from bench.protocols.splits.per_user import PerUser
from bench.protocols.splits.splitter import Splitter
from bench.support.spec import Share


class HeldOutUsers(Splitter):
    users: Share
    test_share: Share

    def divide(self, data: Interactions) -> Split:
        present = np.flatnonzero(data.user_counts)
        chosen = np.random.RandomState(self.seed).permutation(present)[: round(self.users * len(present))]
        is_new_user = np.isin(data.users, chosen)
        order, is_held = PerUser(seed=self.seed, test_share=self.test_share).cut(data)
        is_in_test_share = np.zeros(len(data), dtype=bool)
        is_in_test_share[order[is_held]] = True

        rows = order if data.has_timestamps else np.arange(len(data))

        def part(mask: np.ndarray) -> Interactions:
            return data.take(rows[mask[rows]])

        train = part(~is_new_user)
        test = part(is_new_user & is_in_test_share)
        history = part(is_new_user & ~is_in_test_share)
        return Split(train, test, history=history, by_history=True)

    def for_validation(self) -> Splitter:
        return self.but(users=self.validation_share or self.users)
