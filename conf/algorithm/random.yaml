# Random scores.
_target_: bench.algorithms.trivial:Random
