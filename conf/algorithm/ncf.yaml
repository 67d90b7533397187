# Neural collaborative filtering, on torch. The paper's settings.
_target_: bench.algorithms.ncf:NCF
factors: 4
layers: [16, 8, 4]
negatives: 4
epochs: 15
batch_size: 1024
learning_rate: 0.001
patience: null  # stop after this many epochs without a better validation score
_search_space_:
  factors: {low: 4, high: 64, log: true}
  negatives: {low: 1, high: 8}
  learning_rate: {low: 0.0003, high: 0.01, log: true}
