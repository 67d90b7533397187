# Items near the user's items, by their features and their users together. It can score new items.
defaults: [content, _self_]
_target_: bench.algorithms.hybrid:Hybrid
feature_weight: 0.3  # of the features, against 1 for the users
normalize: true      # first scale an item's features and its users to length 1 each
_search_space_:
  feature_weight: {low: 0.01, high: 10.0, log: true}
