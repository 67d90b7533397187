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
