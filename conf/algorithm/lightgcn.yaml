# Graph convolution without weights, on torch. The paper's settings.
_target_: bench.algorithms.lightgcn:LightGCN
factors: 64
layers: 3
regularization: 0.0001
epochs: 20
batch_size: 1024
learning_rate: 0.005
patience: null  # stop after this many epochs without a better validation score
repeat_users: false  # true draws a batch's users with replacement, as He et al. do
_search_space_:
  layers: {low: 1, high: 4}
  regularization: {low: 0.00001, high: 0.01, log: true}
  learning_rate: {low: 0.001, high: 0.05, log: true}
