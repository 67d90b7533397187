# A sparse, non-negative linear model of items. Its memory grows with items squared.
_target_: bench.algorithms.slim:SLIM
alpha: 0.1       # the penalties, as in scikit-learn's ElasticNet
l1_ratio: 0.01
neighbors: 500   # the weights kept for each item
_search_space_:
  alpha: {low: 0.001, high: 1.0, log: true}
  l1_ratio: {low: 0.00001, high: 1.0, log: true}
  neighbors: {low: 5, high: 1000, log: true}
