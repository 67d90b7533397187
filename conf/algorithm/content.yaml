# Items whose features are near those of the user's items. It can score new items.
_target_: bench.algorithms.content:Content
neighbors: 200
similarity: cosine  # any of the nine measures, dice or dot
shrinkage: 0        # added to the similarity's denominator
weighting: none     # or tfidf, which gives rare features more weight
text: null          # tfidf or encoder; null takes dataset.encoder if there is one
_search_space_:
  neighbors: {low: 5, high: 1000, log: true}
  similarity: {choices: [cosine, jaccard, dice]}
  shrinkage: {low: 0.0, high: 100.0}
  weighting: {choices: [none, tfidf]}
