# Three steps of a random walk, with popular items damped.
_target_: bench.algorithms.rp3beta:RP3beta
neighbours: 200
alpha: 1.0
beta: 0.5
_search_:
  neighbours: {low: 5, high: 800, log: true}
  alpha: {low: 0.0, high: 1.5}
  beta: {low: 0.0, high: 1.0}
