# Every metric of Tables 7-9
defaults: [_options, _self_]
optional: [ndcg, map, precision, recall, f1, mrr, arhr, average_recall, average_precision,
  rmse, mae, mse, mape, r2, explained_variance,
  catalog_coverage, distributional_coverage, novelty, diversity, serendipity]
