# What each column of a result holds. A table's own entry wins over the shared one.
shared:
  algorithm: The model's label
  dataset: The data set's label or name
  metric: The metric, such as `ndcg@10`
  mean: The mean over users, seeds and splits
  low: The lower end of the interval
  high: The upper end of the interval
  users: How many users it rests on
  seeds: How many seeds gave different fits
  a: The first of the two
  b: The second of the two
  difference: The value of `a` less that of `b`
  p: The p-value of this test alone
  p_adjusted: The p-value after Holm's correction
  effect_size: The difference over the standard deviation of the users' differences
  wins: The users for whom `a` is better
  ties: The users for whom the two are equal
  losses: The users for whom `b` is better
  better: The model that is shown to be better, if one is
  by: The column, or the other rule, that divides the users or items
  value: The segment's value in that column
  table: The table's number or name
  policy: The policy's name
  estimator: "`ips`, `snips`, `dm` or `dr`"
compare.results:
  full_ranking: With sampled candidates, the mean among all items
  deviation: The standard deviation over seeds and splits, if there are several
compare.breakdowns:
  by: User activity or item popularity
  group: A range of training rows, or the head or tail items
compare.gaps:
  best: The segment with the model's best mean
  worst: The segment with its worst mean
  gap: How far those two means lie apart
compare.windows:
  start: When the window begins
  end: The window stops just before this
compare.leaders:
  algorithm: The model with the best mean
  windows: How many windows there are
  windows_ahead: In how many of them it is ahead of all others
  holds: Whether that is in all of them
compare.gate:
  require: What was to be shown
  margin: The margin that was given
  outcome: "`shown`, `refuted`, `undecided`, or `untested` for a metric without a value for each user"
  gain: The model's mean less the reference's, with the sign turned where lower is better
  low: The one-sided lower bound on the gain
  high: The one-sided upper bound on the gain
  p: The one-sided p-value, against a gain at the margin
compare.algorithms:
  name: The config or the class
  settings: Its settings, on the first split
  budget: Its tuning trials
  pruned: The trials that were dropped early
  study_run_id: The MLflow run of its tuning
  blind: Whether it could not use the rows after its training rows
  settings_by_split: Its settings on each split, if each was tuned
  seeds_tried: How many seeds were tried. It is null for a deterministic model
  splits: How many splits it was tested on
  run_ids: The MLflow runs of its evaluations
  costs: The mean seconds of training and of recommending
  counts: The counts of its first evaluation
  entry: If an entry of `algorithms` lists values, that entry's name
  varied: This model's values from those lists
  settings_from: The model whose tuned settings it took
reproduce.cells:
  subject: The model or the similarity measure
  published: The printed value
  value: Ours, in the table's convention
  tolerance: The largest gap that is within noise
  verdict: "`exact`, `within-noise`, `differs`, `not-comparable` or `not-run`"
  provisional: Whether the tolerance was not measured on this data set
  reason: Why it was not run, or is not comparable
  standard: Ours in the standard convention
  run_id: The MLflow run of its first seed and split
  full_ranking: With sampled candidates, ours among all items
  gap: Ours less the printed value
reproduce.orders:
  holds: Whether our values put the models in the printed order
  swaps: Each pair that the paper prints as `above` and `below`, and we do not. `is_close` says that their printed values lie within their tolerances
abtest.lifts:
  variant: The variant that is set against the control, on the row's `outcome`
  difference: Its value less the control's
  relative: The difference as a fraction of the control's value
  relative_low: The lower end of that fraction's interval
  relative_high: Its upper end
  test: The name of the test
  detectable: The smallest difference that this sample would find with the given `power`
  relative_detectable: The same as a fraction of the control's value
  made_by_few: Where a handful of users make most of the difference, their number and their share
offpolicy.estimates:
  value: The estimated mean reward for each impression
offpolicy.tests:
  b: The second policy. It is null for the logging policy
offpolicy.diagnostics:
  effective_sample_size: How many impressions of the policy itself would tell as much
  largest_weight: The largest of the policy's probabilities over their propensities
  mean_weight: The mean of those weights, which should be near 1
  mean_weight_is_off: Whether it is too far from that to be chance
  unsupported_share: The share of the policy's probability that lies where the log has nothing
