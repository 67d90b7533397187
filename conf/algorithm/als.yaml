# Explicit ALS, as in Spark. The paper's settings.
_target_: bench.algorithms.als:ALS
factors: 10
epochs: 20
regularization: 0.05
_search_space_:
  factors: {low: 2, high: 64, log: true}
  regularization: {low: 0.01, high: 1.0, log: true}
