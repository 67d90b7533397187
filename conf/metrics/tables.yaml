# Every metric of Tables 7-9, and those of repeats and of propensities where there are any
defaults: [_options, _self_]
optional: [ndcg, map, precision, recall, f1, mrr, arhr, average_recall, average_precision,
  repeat_recall, explore_recall,
  rmse, mae, mse, mape, r2, explained_variance,
  catalog_coverage, distributional_coverage, novelty, diversity, serendipity,
  ips_mae, snips_mae, ips_mse, snips_mse, ips_rmse, snips_rmse, ips_recall, snips_recall, ips_dcg, snips_dcg]
