# Biased factorisation by SGD, on Surprise. The paper's settings.
_target_: bench.algorithms.svd:SVD
factors: 150
epochs: 15
learning_rate: 0.005
regularization: 0.02
rating_scale: null  # [low, high] to clip to; null takes the range of the training ratings
_search_space_:
  factors: {low: 8, high: 256, log: true}
  epochs: {low: 5, high: 60, log: true}
  learning_rate: {low: 0.001, high: 0.02, log: true}
  regularization: {low: 0.005, high: 0.3, log: true}
