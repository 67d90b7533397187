defaults:
  - metrics: tables
  - dataset/_file@_here_
  - _testing
  - _judging
  - _output
  - _self_
truth: null            # user, item and optionally rating; or TREC qrels
recommendations: null  # user, item, and rank or score; or a TREC run. Several: {mine:a.csv,theirs:b.csv}
predictions: null      # user, item and score
train: null            # enables coverage, novelty and their kin
user: null             # the columns, if they have unusual names
item: null
rating: null           # of the truth; none turns it off
rank_column: null      # of the lists; none turns it off
score_column: null     # of the lists and the predictions
history: null          # files of rows that users were scored from, and that the model did not train on
row_order: false       # take the order of the lists' rows as the rank
ties: id               # equal scores go by the convention's order of ids, or by seed
seed: 42               # for ties=seed
