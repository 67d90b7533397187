"""Each row by chance, with Spark's random numbers."""

from bench.data import spark_random
from bench.data.interactions import Interactions
from bench.protocols.splits.splitter import Cut, Splitter
from bench.support.spec import Share


class CoinFlip(Splitter):
    test_share: Share

    def cut(self, data: Interactions) -> Cut:
        draws = spark_random.doubles(self.seed, len(data))
        return Cut(data.pair_order(), draws >= 1 - self.test_share)
