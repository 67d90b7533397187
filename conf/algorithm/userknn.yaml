# The items of the nearest users, under any of the nine measures.
defaults: [itemknn, _self_]
_target_: bench.algorithms.knn:UserKNN
