# The benchmark in the README of Hug's Surprise: five-fold cross-validation
# Our folds are another shuffle than theirs, and other shuffles have moved SVD's RMSE on ML-100k by up to 0.0023.
# Tolerances:
#   0.005 on ML-100k: twice that, and the rounding to three places.
#   0.003 on ML-1M, which has ten times the rows. It is provisional, since no shuffle was measured there.
#   0.015 and 0.005 for NormalPredictor, which draws each prediction: three deviations between two such runs.
title: Hug, Surprise (JOSS 2020), the benchmark in its README
published: surprise.csv
tables:
  - table: main
    title: Each class at its defaults, as the mean of five folds
    layout: rows
    datasets: [ml-100k, ml-1m]
    split: {name: kfold, folds: 5, shuffle_train: true}
    splits: 5
    seeds: 1
    uses_timestamps: []
    algorithms:
      - {name: "surprise:SVD", label: SVD}
      - {name: "surprise:SVDpp", label: SVDpp}
      - {name: "surprise:NMF", label: NMF}
      - {name: "surprise:SlopeOne", label: SlopeOne}
      - {name: "surprise:KNNBasic", label: KNNBasic}
      - {name: "surprise:KNNWithMeans", label: KNNWithMeans}
      - {name: "surprise:KNNBaseline", label: KNNBaseline}
      - {name: "surprise:CoClustering", label: CoClustering}
      - {name: "surprise:BaselineOnly", label: BaselineOnly}
      - {name: "surprise:NormalPredictor", label: NormalPredictor}
