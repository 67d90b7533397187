# The stock BiVAE of cornac. The paper's settings.
_target_: bench.algorithms.bivae_cornac:CornacBiVAE
factors: 100  # the length of each user's and item's vector
hidden: 200  # the width of each encoder's hidden layer
kl_weight: 1.0  # the weight of the KL divergence in the loss
epochs: 500  # the passes over the training rows
batch_size: 1024  # the users or items in one step
learning_rate: 0.001  # Adam's step size
_search_space_:
  factors: {low: 16, high: 200, log: true}
  kl_weight: {low: 0.1, high: 2.0, log: true}
  learning_rate: {low: 0.0003, high: 0.01, log: true}
