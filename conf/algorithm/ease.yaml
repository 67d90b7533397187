# A closed-form linear model of items. Its memory grows with items squared.
_target_: bench.algorithms.ease:EASE
regularization: 500
precision: auto  # single where a check finds that accurate, in half the memory; or double
_search_space_:
  regularization: {low: 1.0, high: 10000.0, log: true}
