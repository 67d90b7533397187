# Items near those that the user has, under Dice or any of the nine measures.
defaults: [userknn, _self_]
_target_: bench.algorithms.knn:ItemKNN
neighbors_of: history  # each of the user's items keeps its neighbours; or each scored item does
