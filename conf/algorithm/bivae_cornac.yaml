# The stock BiVAE of cornac. The paper's settings.
_target_: bench.algorithms.bivae_cornac:CornacBiVAE
factors: 100
hidden: 200
kl_weight: 1.0
epochs: 500
batch_size: 1024
learning_rate: 0.001
_search_space_:
  factors: {low: 16, high: 200, log: true}
  kl_weight: {low: 0.1, high: 2.0, log: true}
  learning_rate: {low: 0.0003, high: 0.01, log: true}
