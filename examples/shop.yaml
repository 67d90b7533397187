# From a shop's raw events to final lists: a tuned backtest by segment, a gate, and the winner's lists.
# The two files are generated, so the figures say nothing about real shops.
# Try: recsys-bench compare study=examples/shop.yaml
dataset:
  path: generated_shop_events.csv
  users: generated_shop_users.csv
  weights: {view: 1, cart: 3, purchase: 5}
relevant_events: [purchase]
split: {name: time_windows, days: 30}
splits: 3
algorithms: [popularity, ease, itemknn]
trials: 4
metrics: [ndcg, recall]
by: [country]
reference: popularity
require: better
recommend: {output: shop_lists.csv}
