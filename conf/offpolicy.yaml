defaults:
  - dataset/_file@_here_
  - _output
  - _self_
log: null            # a row for each impression: item, click, propensity, and optionally position and user
policy: null         # a table of probabilities or a file of lists. Several: {a:a.csv,b:b.csv}
estimators: null     # any of ips, snips, dm and dr; null takes all, or the first two above a million impressions
features: null       # the log's columns that the reward model may use; they must be known before an item is chosen
unsupported: refuse  # or bound, for a policy that shows what the log never did
reward: null         # the log's columns, if they have unusual names. none turns user or position off
item: null
propensity: null
user: null
position: null
alpha: 0.05          # intervals cover 1 - alpha
seed: 42             # of the reward model
