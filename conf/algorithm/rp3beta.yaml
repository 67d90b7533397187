# Three steps of a random walk, with popular items damped.
_target_: bench.algorithms.rp3beta:RP3beta
neighbors: 200
alpha: 1.0
beta: 0.5
_search_space_:
  neighbors: {low: 5, high: 800, log: true}
  alpha: {low: 0.0, high: 1.5}
  beta: {low: 0.0, high: 1.0}
