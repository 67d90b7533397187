# A network for users and one for items, over their features and ids, on torch. It can score new users and items.
_target_: bench.algorithms.two_tower:TwoTower
factors: 64
id_dropout: 0.3  # the chance that a step sees only the features of a user or an item
text: null       # tfidf or encoder; null takes dataset.encoder if there is one
epochs: 100
batch_size: 256
learning_rate: 0.005
patience: 5  # stop after this many epochs without a better validation score
_search_space_:
  factors: {low: 8, high: 256, log: true}
  id_dropout: {low: 0.0, high: 1.0}
  learning_rate: {low: 0.0005, high: 0.05, log: true}
