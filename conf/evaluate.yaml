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
user: null             # the users' column, if it has an unusual name
item: null  # the items' column
rating: null           # of the truth; none turns it off
outcome: null          # a yes-or-no column of the truth and of train; none takes every row as a yes
rank_column: null      # of the lists; none turns it off
score_column: null     # of the lists and the predictions
history: null          # files of rows that users were scored from, and that the model did not train on
row_order: false       # take the order of the lists' rows as the rank
ties: null             # equal scores go by seed or by id; null is seed under standard, else the convention's own rule
seed: 42               # of the order among equal scores
