# The classes that run on interactions alone. A test runs each, and holds that the others are refused with a reason.
surprise: [BaselineOnly, CoClustering, KNNBaseline, KNNBasic, KNNWithMeans, KNNWithZScore, NMF, NormalPredictor,
  SlopeOne, SVD, SVDpp]
cornac.models: [BaselineOnly, BiVAECF, BPR, EASE, GlobalAvg, GMF, HPF, IBPR, ItemKNN, MF, MLP, MMMF, MostPop, NeuMF,
  NMF, PMF, RecVAE, SKMeans, SVD, UserKNN, VAECF, WBPR]
implicit.als: [AlternatingLeastSquares]
implicit.bpr: [BayesianPersonalizedRanking]
implicit.lmf: [LogisticMatrixFactorization]
implicit.nearest_neighbours: [BM25Recommender, CosineRecommender, ItemItemRecommender, TFIDFRecommender]
