# What tends to follow the user's last item: the floor for sequences.
_target_: bench.algorithms.markov:Markov
smoothing: 1.0  # how many steps after each item are taken to follow popularity
_search_space_:
  smoothing: {low: 0.1, high: 10000.0, log: true}
