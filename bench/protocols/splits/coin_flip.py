"""Each row by chance, with Spark's random numbers."""

from bench.data import spark_random
from bench.data.interactions import Interactions
from bench.protocols.splits.splitter import Cut, Splitter
from bench.support.spec import Share


class CoinFlip(Splitter):
    test_share: Share

    def cut(self, data: Interactions) -> Cut:
        by_pair = data.pair_order()
        return by_pair, spark_random.doubles(self.seed, len(data)) >= 1 - self.test_share
