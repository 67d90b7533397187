# Jadon and Patil's survey of evaluation metrics, Tables 5-10
# The printed values are from arXiv:2312.16015v2 (CC BY 4.0). docs/papers.md gives each tolerance's reason.
title: Jadon and Patil, A Comprehensive Survey of Evaluation Techniques for Recommendation Systems (arXiv:2312.16015)
published: jadon2023.csv
tables:
  - &of_a_graph
    table: 5
    title: Similarity measures on Amazon Electronics
    similarity: true
    layout: rows
    datasets: [amazon-electronics]
    convention: paper
    if_missing: "To try the experiment on a small graph, run: recsys-bench similarity dataset=amazon-photo"
    errata:
      - Distances are not negated, so an AUC of 0.19 means 0.81 the right way round.
      - pearson takes one mean off all left vectors and one off all right vectors, not each vector's own.
      - hamming compares the positions above 0.5, and jaccard those above 0.
      - 'spearman is no AUC: it is the rank correlation of the Euclidean distance with the label.'
      - The loss does not depend on the measure. The authors trained one model nine times; one fit serves here.
      - EPOC is printed as 4, but the step size is 0 after the first epoch, so one epoch gives the same model.

  - <<: *of_a_graph
    table: 6
    title: Similarity measures on Amazon Movies and TV
    datasets: [amazon-movies]

  - table: 7
    title: Candidate-generation metrics on MovieLens
    layout: rows
    datasets: [ml-100k, ml-1m, ml-10m]
    split: {name: coin_flip, shuffle_train: false}
    ties: id
    fallback: none
    convention: paper
    seeds: 1
    algorithms: [{name: als, epochs: 15}]
    uses_timestamps: []
    not_comparable:
      ml-1m: &partitions the authors' split depended on how Spark partitioned the file, which is unknown
      ml-10m: *partitions
    errata:
      - The paper names no model. It is ALS with 15 sweeps, on a split of its own whose test part is not used.
      - catalog_coverage is a fraction of the training items, not a percentage of the catalogue.
      - novelty is the mean self-information in bits, not the printed formula. Its ceiling rises with the data.
      - serendipity takes every item as relevant, so it is unexpectedness alone.

  - table: 8
    title: Predictive metrics on MovieLens
    datasets: [ml-100k, ml-1m, ml-10m]
    split: {name: per_item, shuffle_train: false}
    ties: id
    fallback: none
    convention: paper
    seeds: 1
    algorithms: [als, svd]
    uses_timestamps: []
    on_dataset:
      # The authors clip to this range here too, though the ratings start at 0.5.
      ml-10m: {svd: {rating_scale: [1, 5]}}
    computed_as:
      als: {r2: explained_variance, explained_variance: r2}
    errata:
      - In the ALS columns, r2 and explained_variance are swapped. Ours are swapped to match; standard is not.
      - SVD's r2 and explained_variance on ml-100k are printed as 0.2999, and round to 0.3000.
      - Spark's printed predicting times cover only the building of a query plan.

  - &of_ranking
    table: 9
    title: Ranking metrics on MovieLens 100k
    datasets: [ml-100k]
    split: {name: per_item, shuffle_train: false}
    ties: id
    fallback: none
    convention: paper
    seeds: 1
    algorithms: [als, sar, svd, ncf, bpr, bivae, lightgcn]
    uses_timestamps: [sar]
    for_the_report: [novelty, catalog_coverage, auc]
    errata:
      - mrr leaves out the users without a hit.
      - arhr is divided by the number of hits, not of users.
      - average_precision is the precision above each hit, not the printed formula, which is precision.
      - average_recall comes from an indexing mistake that matches user ids with row numbers. It measures nothing.
      - ALS's dashes are metrics that the authors' Spark evaluator lacked. Ours are shown without a verdict.
      - The printed recommending times cover different work, and Spark's only the building of a query plan.
      - bivae runs as our own torch code, which draws the random numbers of cornac's.

  - <<: *of_ranking
    table: 10
    title: Ranking metrics on MovieLens 1M
    datasets: [ml-1m]
