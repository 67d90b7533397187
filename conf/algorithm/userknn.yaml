# The items of the nearest users, under Dice or any of the nine measures.
_target_: bench.algorithms.knn:UserKNN
neighbors: 100
neighbors_of: served  # the user who is served keeps neighbours; or each voter does, and votes to them
similarity: cosine
shrinkage: 0
shrink: weight  # the similarity times shared / (shared + shrinkage); or denominator, to which shrinkage is added
_search_space_:
  neighbors: {low: 5, high: 800, log: true}
  similarity: {choices: [cosine, jaccard, pearson]}
  shrinkage: {low: 0.0, high: 100.0}
