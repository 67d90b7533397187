# The values printed in Jadon and Patil, arXiv:2312.16015v2 (CC BY 4.0). They are only ever compared against.
# A row has a value for each metric, then for each time. null is a dash in the paper.

5:
  title: Similarity measures on Amazon Electronics
  metrics: [loss, auc]
  rows:
    amazon-electronics:
      adjusted_cosine: [0.7289, 0.9531]
      chebyshev: [0.7105, 0.2423]
      cosine: [0.7128, 0.9531]
      euclidean: [0.7107, 0.1898]
      hamming: [0.7054, 0.2740]
      jaccard: [0.7167, 0.9060]
      manhattan: [0.7098, 0.1849]
      pearson: [0.7130, 0.9158]
      spearman: [0.7111, -0.5373]

6:
  title: Similarity measures on Amazon Movies and TV
  metrics: [loss, auc]
  rows:
    amazon-movies:
      adjusted_cosine: [0.6177, 0.9444]
      chebyshev: [0.6051, 0.2364]
      cosine: [0.6123, 0.9449]
      euclidean: [0.6044, 0.1738]
      hamming: [0.6047, 0.2507]
      jaccard: [0.6040, 0.8765]
      manhattan: [0.6046, 0.1690]
      pearson: [0.6088, 0.9181]
      spearman: [0.6049, -0.5654]

7:
  title: Candidate-generation metrics on MovieLens
  metrics: [catalog_coverage@10, distributional_coverage@10, novelty@10, diversity@10, serendipity@10]
  rows:
    ml-100k:
      als: [0.3951, 8.2069, 11.5816, 0.8801, 0.8750]
    ml-1m:
      als: [0.2438, 7.6453, 15.2664, 0.9594, 0.9365]
    ml-10m:
      als: [0.1570, 7.4687, 20.0912, 0.9708, 0.9809]

8:
  title: Predictive metrics on MovieLens
  metrics: [rmse, mae, mse, mape, r2, explained_variance]
  times: [train, predict]
  rows:
    ml-100k:
      als: [0.9659, 0.7521, 0.9329, 28.8383, 0.2685, 0.2648, 5.1556, 0.0442]
      svd: [0.9425, 0.7448, 0.8883, 29.9627, 0.2999, 0.2999, 0.5020, 0.1992]
    ml-1m:
      als: [0.8583, 0.6761, 0.7367, 25.2899, 0.4159, 0.4120, 3.7938, 0.0165]
      svd: [0.8841, 0.6961, 0.7817, 27.0609, 0.3761, 0.3762, 5.7888, 0.7162]
    ml-10m:
      als: [0.7984, 0.6184, 0.6375, 24.8207, 0.4393, 0.4333, 19.0998, 0.0168]
      svd: [0.8077, 0.6211, 0.6524, 25.8009, 0.4201, 0.4201, 56.7193, 8.9013]

9:
  title: Ranking metrics on MovieLens 100k
  metrics: [map@10, ndcg@10, precision@10, recall@10, f1@10, mrr@10, arhr@10, average_recall@10, average_precision@10]
  times: [train, recommend]
  rows:
    ml-100k:
      als: [0.0035, 0.0342, 0.0398, 0.0144, 0.0212, null, null, null, null, 4.7152, 0.0744]
      sar: [0.1140, 0.3938, 0.3406, 0.1854, 0.2401, 0.7180, 0.3466, 0.2958, 0.4144, 0.2113, 0.1555]
      svd: [0.0121, 0.0944, 0.0891, 0.0301, 0.0450, 0.4487, 0.3183, 0.0936, 0.1510, 0.3912, 6.2471]
      ncf: [0.0945, 0.3687, 0.3288, 0.1640, 0.2189, 0.6649, 0.3355, 0.3082, 0.3868, 15.9303, 3.4046]
      bpr: [0.1340, 0.4450, 0.3887, 0.2166, 0.2781, 0.7273, 0.3401, 0.3144, 0.4428, 3.5350, 0.6358]
      bivae: [0.1467, 0.4753, 0.4152, 0.2254, 0.2921, 0.7644, 0.3412, 0.3505, 0.4854, 35.8652, 0.6011]
      lightgcn: [0.1227, 0.4216, 0.3644, 0.1980, 0.2565, 0.7208, 0.3474, 0.2903, 0.4343, 20.4386, 0.0313]

10:
  title: Ranking metrics on MovieLens 1M
  metrics: [map@10, ndcg@10, precision@10, recall@10, f1@10, mrr@10, arhr@10, average_recall@10, average_precision@10]
  times: [train, recommend]
  rows:
    ml-1m:
      als: [0.0022, 0.0283, 0.0358, 0.0105, 0.0163, null, null, null, null, 11.3532, 0.1666]
      sar: [0.0650, 0.3121, 0.2803, 0.1106, 0.1587, 0.6407, 0.3405, 0.1842, 0.3418, 1.7349, 3.2854]
      svd: [0.0088, 0.0902, 0.0841, 0.0224, 0.0354, 0.4512, 0.3276, 0.0714, 0.1455, 4.7138, 90.2653]
      bpr: [0.0838, 0.3931, 0.3603, 0.1415, 0.2032, 0.6776, 0.3292, 0.2223, 0.4009, 50.0558, 11.9814]
      bivae: [0.0898, 0.4247, 0.3890, 0.1465, 0.2129, 0.7074, 0.3305, 0.2474, 0.4434, 569.2301, 28.6078]
      lightgcn: [0.0889, 0.4241, 0.3864, 0.1468, 0.2128, 0.7092, 0.3334, 0.2432, 0.4460, 1958.8973, 0.6001]
      ncf: [0.0667, 0.3630, 0.3337, 0.1144, 0.1704, 0.6729, 0.3320, 0.2083, 0.3983, 331.4241, 54.6452]
