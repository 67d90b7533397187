# Every offline metric
defaults: [_options, _self_]
optional: [ndcg, map, precision, recall, f1, mrr, arhr, average_recall, average_precision,
  map_capped, graded_ndcg, r_precision, r_score, repeat_recall, explore_recall,
  hit_rate, f_beta, mcc, informedness, kappa, auc, rating_auc,
  kendall_tau, spearman_rho, ndpm, rmse, mae, mse, mape, r2, explained_variance, user_rmse, user_mae, item_rmse,
  item_mae, catalog_coverage, distributional_coverage, novelty, diversity, serendipity, gini, personalization,
  self_information, average_popularity, long_tail_share, genre_diversity, unexpectedness,
  ips_mae, snips_mae, ips_mse, snips_mse, ips_rmse, snips_rmse, ips_recall, snips_recall, ips_dcg, snips_dcg]
