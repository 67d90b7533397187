# A variational autoencoder with a multinomial likelihood, on torch.
_target_: bench.algorithms.multvae:MultVAE
factors: 200
hidden: 600
dropout: 0.5
normalize: true     # scale each user's row to length 1
kl_weight: 0.2
anneal_steps: 1000  # the batches over which the KL term's weight rises to kl_weight
epochs: 100
batch_size: 500
learning_rate: 0.001
patience: 20  # stop after this many epochs without a better validation score
_search_space_:
  dropout: {low: 0.0, high: 0.8}
  kl_weight: {low: 0.01, high: 1.0, log: true}
  learning_rate: {low: 0.0003, high: 0.01, log: true}
