# Ferrari Dacrema et al.'s baselines: sampled negatives on ML-1M, and new items on CiteULike
# Values from Tables 55 and 18 of the online appendix, and settings from its Tables 58 and 59, and 23 to 26.
# Tolerances in Table 55:
#   0.002, or 12 of the 6,040 users, where nothing is random. The order of ties alone moves popularity by that much.
#   0.005 for puresvd. Theirs is one draw of a randomised SVD, and ours is exact.
#   random and ials have none, so they are judged by their spread over five seeds.
# Tolerances in Table 18:
#   0.002 where only the order of a few ties is open, as in Table 55.
#   0.01, provisional, for itemknn, p3alpha and rp3beta. Their lists end in many items that all score 0, and the
#   authors' order of those is not known. 100 such places out of 25,975 items hold 0.004 of the rest by chance alone.
title: Ferrari Dacrema, Boglio, Cremonesi and Jannach, A Troubling Analysis of Reproducibility and Progress in Recommender Systems Research (TOIS 2021)
published: dacrema2021.csv
tables:
  - table: 55
    title: Baselines on ML-1M, among 99 listed negatives
    layout: rows
    datasets: [ncf-ml-1m]
    split: published
    candidates: file
    ties: id
    fallback: none
    seeds: 5
    algorithms:
      - random
      - popularity
      - {name: userknn, label: userknn-dice, similarity: dice, neighbors: 246, neighbors_of: voter}
      - {name: userknn, label: userknn-jaccard, similarity: jaccard, neighbors: 259, neighbors_of: voter}
      - {name: itemknn, label: itemknn-dice, similarity: dice, neighbors: 61, neighbors_of: scored}
      - {name: itemknn, label: itemknn-jaccard, similarity: jaccard, neighbors: 62, neighbors_of: scored,
         shrinkage: 19, shrink: denominator}
      - {name: rp3beta, label: p3alpha, alpha: 1.2177, beta: 0, neighbors: 1000, prune_columns: true}
      - {name: rp3beta, alpha: 1.0807, beta: 0.7029, neighbors: 546, normalize: true, prune_columns: true}
      - {name: ease, regularization: 1320}
      - {name: slim, alpha: 0.0788, l1_ratio: 1.19e-5, neighbors: 544}
      - {name: puresvd, factors: 52}
      - {name: ials, factors: 46, epochs: 10, regularization: 1.0e-5, alpha: 5.7655, exact: true}
    errata:
      - For 156 users the test item is also among its own negatives. It is one candidate.
      - In the authors' UserKNN the nearest users are kept for the user who votes, not for the one who is served.

  - table: 18
    title: Baselines on CiteULike-t, with new items among the candidates
    layout: rows
    datasets: [citeulike-t]
    split: published
    ties: id
    fallback: none
    seeds: 1
    algorithms:
      - popularity
      - {name: itemknn, label: itemknn-jaccard, similarity: jaccard, neighbors: 754, neighbors_of: scored,
         shrinkage: 378, shrink: denominator}
      - {name: rp3beta, label: p3alpha, alpha: 0.3851, beta: 0, neighbors: 961, prune_columns: true}
      - {name: rp3beta, alpha: 0.8688, beta: 0, neighbors: 1000, normalize: true, prune_columns: true}
      - {name: content, label: content-cosine, neighbors: 563, shrinkage: 50, weighting: tfidf}
      - {name: content, label: content-dice, similarity: dice, neighbors: 636, shrinkage: 7}
      - {name: content, label: content-jaccard, similarity: jaccard, neighbors: 543, shrinkage: 9}
      - {name: hybrid, label: hybrid-cosine, similarity: dot, neighbors: 1000, weighting: tfidf,
         feature_weight: 1.5675, normalize: false}
    errata:
      - The authors rank all 25,975 items for every model. Here a model without features ranks those with a training row.
      - The row hybrid-cosine takes the plain dot product.
