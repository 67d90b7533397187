defaults:
  - dataset: amazon-photo
  - executor: local
  - _output
  - _self_
convention: standard  # standard, or paper for what the survey's tables computed
seed: 42  # of the model's random numbers
force: false   # train again, even if a finished fit exists
dry_run: false # only say what would be downloaded, reused and trained
threads: null  # null is the number of cores, up to 8
split:
  test_share: 0.33  # the share of the edges that is held out
  seed: 42  # of that cut
embedding:
  walks_per_node: 10  # how many random walks start at each node
  walk_length: 10  # in nodes
  dimensions: 128  # of a node's vector
  window: 5  # how far apart two nodes of a walk may be and still make a pair
  negatives: 5  # random nodes for each pair
  subsampling: 0.001  # nodes that are more frequent than this share are partly skipped, as in word2vec
  batch_size: 128  # pairs in one step
  learning_rate: 0.025  # the size of a step
