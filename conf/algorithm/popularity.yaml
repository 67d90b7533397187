# Each item's count of training rows.
_target_: bench.algorithms.trivial:Popularity
