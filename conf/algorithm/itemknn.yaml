# Items near those that the user has, under any of the nine measures.
_target_: bench.algorithms.knn:ItemKNN
neighbors: 100
similarity: cosine
shrinkage: 0
_search_space_:
  neighbors: {low: 5, high: 800, log: true}
  similarity: {choices: [cosine, jaccard, pearson]}
  shrinkage: {low: 0.0, high: 100.0}
