# Three steps of a random walk, with popular items damped.
_target_: bench.algorithms.rp3beta:RP3beta
neighbors: 200
alpha: 1.0
beta: 0.5
normalize: false      # scale each item's kept weights to sum to 1
prune_columns: false  # then keep only as many for each scored item too
_search_space_:
  neighbors: {low: 5, high: 800, log: true}
  alpha: {low: 0.0, high: 1.5}
  beta: {low: 0.0, high: 1.0}
