# Time-decayed ratings times the Jaccard similarity of items. The paper's settings.
_target_: bench.algorithms.sar:SAR
half_life_days: 30  # null turns the decay off
_search_space_:
  half_life_days: {low: 1.0, high: 10000.0, log: true}
