defaults:
  - dataset/_file@_here_
  - _output
  - _self_
log: null            # a row for each impression: item, click, propensity, and optionally position and user
policy: null         # a table of probabilities or a file of lists. Several: {a:a.csv,b:b.csv}
estimators: null     # any of ips, snips, dm and dr; null takes all, or the first two above a million impressions
features: null       # the log's columns that the reward model may use; they must be known before an item is chosen
unsupported: refuse  # refuse or bound, for a policy that shows what the log never did
reward: null         # the rewards' column, if it is not click
item: null  # the items' column
propensity: null  # the propensities' column
user: null  # the users' column; none turns it off
position: null  # the positions' column; none turns it off
alpha: 0.05          # intervals cover 1 - alpha
seed: 42             # of the reward model
