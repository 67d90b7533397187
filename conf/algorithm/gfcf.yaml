# Graph filters, with nothing to train. The settings are its authors'.
_target_: bench.algorithms.gfcf:GFCF
factors: 256
weight: 0.3  # of the projection on the singular vectors
_search_space_:
  factors: {low: 8, high: 512, log: true}
  weight: {low: 0.03, high: 3.0, log: true}
