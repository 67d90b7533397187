# An offline metric is computed by the function of its name, in the module named after its family.
# `needs` lists what the input must hold; `at` says that the name takes a cut-off or a number of days.

ranking:
  precision:
    <<: &list {at: k, needs: [lists], better: higher, range: 0 to 1, undefined: 0 for a user without a list}
    formula: hits / k, however short the list is
    use: A wasted slot is costly, as on a small screen.
  recall:
    <<: *list
    formula: hits / relevant items
    use: Missing a good item is costly, as when picking candidates for a later stage.
  ndcg:
    <<: *list
    formula: sum of 1 / log2(1 + rank) over the hits, divided by that sum for ranks 1 to min(k, relevant items)
    use: The usual first choice, as it rewards both finding items and putting them early.
  map:
    <<: *list
    formula: sum of the precision at each hit / relevant items
    use: The order of all relevant items matters, not only the first.
  map_capped:
    <<: *list
    formula: sum of the precision at each hit / min(k, relevant items)
    use: As map, but a perfect list reaches 1 even for a user with more than k relevant items.
  mrr:
    <<: *list
    formula: 1 / rank of the first hit, or 0
    use: Users stop at the first good item.
  arhr:
    <<: *list
    range: 0 to 1 + 1/2 + ... + 1/k
    formula: sum of 1 / rank over the hits
    use: Every hit counts, and attention falls steeply down the list.
  f1:
    <<: *list
    formula: 2 P R / (P + R), from the mean precision and the mean recall
    use: One number must weigh precision and recall alike.
  average_precision:
    <<: *list
    formula: the mean over users of hits / k, which is precision (and not the inner term of map)
    use: Only to match the paper's column of this name.
  average_recall:
    <<: *list
    formula: the mean over users of hits / relevant items, which is recall
    use: Only to match the paper's column of this name.
  graded_ndcg:
    <<: *list
    needs: [lists, ratings]
    formula: ndcg with a gain of 2^rating - 1, or of the rating itself with metrics.gain=linear
    use: Some relevant items are much better than others.
    undefined: 0 for a user without a list or without a positive gain
  r_precision:
    <<: *list
    at: ""
    formula: hits in the first R places / R, for a user with R relevant items
    use: Users differ widely in how many relevant items they have.
    undefined: places beyond the end of a given list are misses
  r_score:
    <<: *list
    needs: [lists, ratings]
    range: 0 and up
    formula: sum over the list of max(rating - d, 0) / 2^((rank - 1) / (h - 1)), with d = metrics.neutral_rating and h = metrics.half_life
    use: You can say at which rank half of the users have stopped reading.
  repeat_recall:
    <<: &of_repeats {<<: *list, needs: [lists, repeats], undefined: users without such an item are left out}
    formula: hits among the relevant items that the user has had before / the number of those items
    use: Items come again, and you want to know how much of a result is mere repetition.
  explore_recall:
    <<: *of_repeats
    formula: hits among the relevant items that the user has not had before / the number of those items
    use: Items come again, and you want to know whether a model finds anything that the user lacks.

classification:
  hit_rate:
    <<: *list
    formula: 1 if the list has a hit, otherwise 0
    use: One good item is enough, or only one is held out.
  f_beta:
    <<: *list
    formula: (1 + b^2) P R / (b^2 P + R), from the means, with b = metrics.beta
    use: Precision (b below 1) or recall (b above 1) matters more.
  mcc:
    <<: &confusion {at: k, needs: [lists, train], better: higher, range: -1 to 1, undefined: 0 when the divisor is 0}
    formula: (TP TN - FP FN) / sqrt((TP + FP)(TP + FN)(TN + FP)(TN + FN)), over the user's unseen training items
    use: Correct rejections should count too, as they do not in F1.
  informedness:
    <<: *confusion
    formula: TP / (TP + FN) - FP / (FP + TN), over the user's unseen training items
    use: You want recall, less what a list of that length finds by chance.
  kappa:
    <<: *confusion
    formula: (observed agreement - chance agreement) / (1 - chance agreement), over the user's unseen training items
    use: You want the agreement between listed and relevant, beyond chance.
  auc:
    needs: [ranks]
    better: higher
    range: 0 to 1
    formula: the chance that a relevant candidate outscores another candidate of the same user, ties counting half
    use: The whole ranking matters, not only its top. The ROC curve is stored with the run.
    undefined: a user without both kinds of candidate is left out
  rating_auc:
    needs: [scores, ratings]
    better: higher
    range: 0 to 1
    formula: the chance that a held-out item rated metrics.liked_rating or more outscores one rated lower by the same user
    use: Recommending what a user dislikes is costly. The ROC curve is stored with the run.
    undefined: a user without both liked and disliked items is left out

correlation:
  kendall_tau:
    <<: &order {needs: [scores, ratings], better: higher, range: -1 to 1, undefined: a user whose ratings or scores are all equal is left out}
    formula: Kendall's tau-b between the scores and the ratings of a user's held-out items
    use: The order of each pair of rated items matters.
  spearman_rho:
    <<: *order
    formula: the correlation between the ranks of the scores and of the ratings of a user's held-out items
    use: Large errors of rank should weigh more than small ones.
  ndpm:
    <<: *order
    better: lower
    range: 0 to 1
    formula: (contradicted pairs + half of the pairs tied in score) / pairs that the user rated differently
    use: Ratings tie often, and ordering such pairs should cost nothing.
    undefined: a user whose ratings are all equal is left out

predictive:
  rmse:
    <<: &error {needs: [predictions, ratings], better: lower, range: 0 and up, undefined: a row without a prediction is left out}
    formula: the root of the mean squared error over the test rows
    use: Large errors are much worse than small ones.
  mae:
    <<: *error
    formula: the mean absolute error over the test rows
    use: Each point of error costs the same.
  mse:
    <<: *error
    formula: the mean squared error over the test rows
    use: You want the quantity that most models minimise.
  mape:
    <<: *error
    formula: 100 times the mean of abs(error / rating)
    use: Errors matter in proportion to the value, and no value is near 0.
    undefined: a row without a prediction, or rated 0, is left out
  r2:
    <<: &share {needs: [predictions, ratings], better: higher, range: up to 1, undefined: no value when all ratings are equal}
    formula: 1 - mean squared error / variance of the ratings
    use: You want the gain over always predicting the mean.
  explained_variance:
    <<: *share
    formula: 1 - variance of the errors / variance of the ratings
    use: As r2, when a constant offset does no harm.
  user_rmse:
    <<: *error
    formula: the mean over users of each user's RMSE
    use: Heavy raters should not dominate.
  user_mae:
    <<: *error
    formula: the mean over users of each user's MAE
    use: As user_rmse, with each point of error costing the same.
  item_rmse:
    <<: *error
    of_all_lists: true
    formula: the mean over items of each item's RMSE
    use: Popular items should not dominate.
  item_mae:
    <<: *error
    of_all_lists: true
    formula: the mean over items of each item's MAE
    use: As item_rmse, with each point of error costing the same.

beyond_accuracy:
  catalog_coverage:
    <<: &whole {at: k, needs: [lists, universe], better: higher, range: 0 to 1, undefined: 0 when nothing is listed}
    of_all_lists: true
    formula: distinct listed items / training items, or / all items of a given catalogue
    use: Much of the catalogue should get a chance to be seen.
  distributional_coverage:
    <<: *whole
    needs: [lists]
    range: 0 to log2(items)
    of_all_lists: true
    formula: the entropy, in bits, of the items' shares of all list slots
    use: Exposure should be spread evenly, and not only be above zero.
  gini:
    <<: *whole
    better: lower
    of_all_lists: true
    formula: the Gini index of how often each item of the catalogue is listed
    use: You want the inequality of exposure on a fixed scale.
  personalization:
    <<: *whole
    needs: [lists]
    of_all_lists: true
    formula: 1 - the mean cosine between two users' lists, taken as 0/1 vectors
    use: You suspect that everyone gets the same list.
    undefined: 0 with fewer than two lists
  novelty:
    <<: &trained {at: k, needs: [lists, train], better: higher, range: 0 to 1, undefined: 0 for a user without a list}
    formula: the mean over the list of 1 - the item's training count / the highest count
    use: Users should meet items that they would not find alone.
  self_information:
    <<: *trained
    range: 0 to log2(training rows)
    formula: the mean over the list of -log2(the item's training count / training rows)
    use: As novelty, with more weight on very rare items.
    undefined: 0 for a user without a list; an item without a training row counts as having one
  average_popularity:
    <<: *trained
    better: lower
    range: 0 and up
    formula: the mean over the list of the item's training count
    use: You want the bias towards popular items in plain counts.
  long_tail_share:
    <<: *trained
    formula: the share of the list outside the most rated metrics.head_share of the training items
    use: Niche items are meant to get exposure.
  diversity:
    <<: *trained
    range: 0 to 1 under cosine
    formula: the mean over the list's pairs of 1 - similarity (or of the distance) between the items' 0/1 training vectors, under metrics.diversity_measure
    use: A list should not be ten variants of one thing.
    undefined: 0 for a list of fewer than two items
  genre_diversity:
    <<: *trained
    needs: [lists, genres]
    range: 0 to 1 under cosine
    formula: diversity, between the items' 0/1 vectors of genres or categories
    use: Variety should be of a kind that users can see.
    undefined: 0 for a list of fewer than two items
  serendipity:
    <<: *trained
    formula: the share of the list that is relevant and not among the user's k most popular unseen items
    use: Only hits that a chart of best sellers would miss should earn credit.
  unexpectedness:
    <<: *trained
    formula: the mean over the list of 1 - the item's mean cosine to the user's training items
    use: Lists should lead away from a user's history, whether or not they hit.
    undefined: 0 for a user without a list or without a training row

similarity:
  cosine:
    <<: &alike {better: higher, range: -1 to 1, undefined: 0 when the divisor is 0}
    formula: a . b / (norm(a) norm(b))
    use: Direction matters and length does not, as with text or embeddings.
  adjusted_cosine:
    <<: *alike
    formula: cosine, after each vector's own mean is taken off; on dense vectors this is pearson
    use: Some users rate everything higher than others do.
  pearson:
    <<: *alike
    formula: the linear correlation of a and b
    use: Two sets of ratings may be related by a straight line.
  spearman:
    <<: *alike
    formula: the correlation of the ranks of a and b
    use: Only the order of the values can be trusted.
  jaccard:
    <<: *alike
    range: 0 to 1
    formula: intersection / union of the sets of positions above 0
    use: The data are sets, and what both lack says nothing.
  euclidean:
    <<: &apart {better: lower, range: 0 and up, undefined: never}
    formula: the root of the summed squared differences
    use: Features are numbers on one scale, and length matters.
  manhattan:
    <<: *apart
    formula: the sum of the absolute differences
    use: Many small differences should count, and one outlier should not dominate.
  chebyshev:
    <<: *apart
    formula: the largest absolute difference
    use: The single worst mismatch decides.
  hamming:
    <<: *apart
    formula: the number of positions that are above 0 in only one of the two
    use: Vectors are yes-or-no attributes, and every mismatch costs the same.

weighted:
  ips_mae:
    <<: &weighted_error {needs: [predictions, ratings, propensities], better: lower, range: 0 and up, undefined: rows without a prediction are left out}
    formula: sum of the absolute errors, each over its propensity / (users x items)
    use: Users rate what they like, and you want the error on all pairs without bias.
  snips_mae:
    <<: *weighted_error
    formula: the mean of the absolute errors, weighted by 1 / propensity
    use: As ips_mae, with less noise and a little bias. The propensities' scale does not matter.
  ips_mse:
    <<: *weighted_error
    formula: sum of the squared errors, each over its propensity / (users x items)
    use: As ips_mae, where large errors matter most.
  snips_mse:
    <<: *weighted_error
    formula: the mean of the squared errors, weighted by 1 / propensity
    use: As snips_mae, where large errors matter most.
  ips_rmse:
    <<: *weighted_error
    formula: the root of ips_mse
    use: As ips_mse, on the scale of the ratings.
  snips_rmse:
    <<: *weighted_error
    formula: the root of snips_mse
    use: As snips_mse, on the scale of the ratings.
  ips_recall:
    <<: &weighted_list {<<: *list, needs: [lists, propensities], range: 0 and up}
    formula: sum of 1 / propensity over the hits / relevant items
    use: Only to set models against each other, as its scale is that of the weights.
  snips_recall:
    <<: *weighted_list
    range: 0 to 1
    formula: sum of 1 / propensity over the hits / that sum over the relevant items
    use: Recall should not reward a model for listing what the old system showed most.
  ips_dcg:
    <<: *weighted_list
    formula: sum of 1 / (propensity x log2(1 + rank)) over the hits
    use: You want the DCG that a list would have if every relevant item had been logged.
  snips_dcg:
    <<: *weighted_list
    range: 0 to 1
    formula: ips_dcg / the sum of 1 / propensity over the relevant items
    use: As snips_recall, where the order matters too.

off_policy:
  ips:
    <<: &estimator {better: higher, range: that of the reward, undefined: refused if the policy shows what the log never did}
    formula: the mean of weight x reward, where a weight is the policy's probability / the propensity
    use: The propensities are exact, and you want no bias at any cost in noise.
  snips:
    <<: *estimator
    formula: sum of weight x reward / sum of the weights
    use: The usual first choice. It has less noise than ips, and a little bias.
  dm:
    <<: *estimator
    formula: the mean reward that a model predicts for what the policy would show
    use: Only beside dr, since it is as wrong as its model.
  dr:
    <<: *estimator
    formula: dm + the mean of weight x (reward - predicted reward)
    use: A model can predict rewards, or the propensities are in doubt. It is unbiased if either is right.

business:
  ctr:
    <<: &rate {better: higher, range: 0 to 1, undefined: no value when the divisor is 0}
    needs: [click, impressions]
    formula: clicks / impressions
    use: You want the quickest sign of interest, and accept that it rewards bait.
  long_ctr:
    <<: *rate
    needs: [click, watch_share, impressions]
    formula: clicks with a watch share of long_click or more / impressions
    use: A click should count only if the user stayed.
  take_rate:
    <<: *rate
    needs: [play, impressions]
    formula: plays / impressions
    use: Starting the item, and not opening its page, is what counts.
  conversion:
    <<: *rate
    needs: [purchase, impressions]
    formula: purchases / impressions
    use: The goal is a purchase, or another deliberate act such as an application.
  click_conversion:
    <<: *rate
    needs: [purchase, click]
    formula: purchases / clicks
    use: You want to know whether clicks keep their promise.
  user_conversion:
    <<: *rate
    needs: [purchase, user]
    formula: users with a purchase / users
    use: Winning a buyer matters more than a further sale.
  revenue_per_user:
    <<: *rate
    range: any
    needs: [revenue, user]
    formula: revenue / users
    use: The bottom line decides, and the sample is large enough for its noise.
  revenue_per_impression:
    <<: *rate
    range: any
    needs: [revenue, impressions]
    formula: revenue / impressions
    use: Slots are scarce and could show something else.
  sales_gini:
    <<: &sales {needs: [purchase, item], better: neither, range: 0 to 1, undefined: no value without a purchase}
    formula: the Gini index of purchases over all items of the log
    use: You fear that recommendations concentrate sales.
  sales_entropy:
    <<: *sales
    range: 0 to log2(items)
    formula: the entropy, in bits, of the items' shares of purchases
    use: As sales_gini, but items that nobody buys play no part.
  sales_long_tail:
    <<: *sales
    formula: the share of purchases outside the best-selling head_share of the log's items
    use: Niche items are meant to sell.
  purchase_diversity:
    <<: *sales
    needs: [purchase, item, user]
    formula: the chance that two purchases of one user differ in category (in item, without categories)
    use: Total sales may spread out while each user's narrow.
    undefined: a user with fewer than two purchases is left out
  engagement:
    <<: *rate
    range: 0 and up
    needs: [click, user]
    formula: clicks / users
    use: You want activity, which moves sooner than retention.
  active_days:
    <<: *rate
    range: 0 and up
    needs: [timestamp, user]
    formula: the mean over users of the number of UTC days with an event
    use: Habit matters more than the length of one visit.
  retention:
    <<: &return {at: "N", needs: [timestamp, user], better: higher, range: 0 to 1, undefined: a user whose day N the log does not cover to its end is left out}
    formula: the share of users with an event on the Nth UTC day after that of their first
    use: The long-term effect decides.
  churn:
    <<: *return
    better: lower
    formula: the share of users with no event on days 1 to N after that of their first
    use: You want to count those who never came back.
