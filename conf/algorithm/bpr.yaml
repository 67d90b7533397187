# Bayesian personalised ranking, on cornac. The paper's settings.
_target_: bench.algorithms.bpr:BPR
factors: 200
epochs: 200
learning_rate: 0.01
regularization: 0.001
_search_space_:
  factors: {low: 16, high: 256, log: true}
  learning_rate: {low: 0.001, high: 0.1, log: true}
  regularization: {low: 0.0001, high: 0.1, log: true}
