# A causal transformer over each user's sequence, on torch.
_target_: bench.algorithms.sasrec:SASRec
loss: ce  # cross-entropy over all items; or bce, with one negative a position
factors: 64
blocks: 2
heads: 1
dropout: 0.1
max_length: 200
epochs: 100
batch_size: 128
learning_rate: 0.001
patience: 10  # stop after this many epochs without a better validation score
_search_space_:
  factors: {choices: [32, 64, 128, 256]}
  dropout: {low: 0.0, high: 0.6}
  learning_rate: {low: 0.0003, high: 0.01, log: true}
