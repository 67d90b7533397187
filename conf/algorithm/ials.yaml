# Implicit ALS, on 0/1 data or on the weights of events.
_target_: bench.algorithms.ials:IALS
factors: 32
epochs: 15
regularization: 10
alpha: 2  # the weight of an observed pair; the others weigh 1
exact: false  # solve each step exactly, in place of three conjugate-gradient steps
_search_space_:
  factors: {low: 8, high: 256, log: true}
  regularization: {low: 0.1, high: 200.0, log: true}
  alpha: {low: 0.5, high: 50.0, log: true}
