# Factorisation of ratings, each weighted by 1 / its propensity.
_target_: bench.algorithms.mf_ips:MFIPS
factors: 20
regularization: 5
weighted: true  # false weighs all ratings alike
iterations: 2000
_search_space_:
  factors: {low: 5, high: 40, log: true}
  regularization: {low: 0.01, high: 200.0, log: true}
