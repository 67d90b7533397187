# The bilateral variational autoencoder, on torch. The paper's settings.
defaults: [bivae_cornac, _self_]
_target_: bench.algorithms.bivae:BiVAE
patience: null  # stop after this many epochs without a better validation score
