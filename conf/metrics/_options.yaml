beta: 0.5                  # of f_beta
gain: exponential          # of graded_ndcg; or linear
neutral_rating: 3          # of r_score
half_life: 5               # of r_score
liked_rating: 4            # of rating_auc
head_share: 0.2            # the share of items that is not the long tail
diversity_measure: cosine  # any of the nine measures
