defaults:
  - dataset: amazon-photo
  - executor: local
  - _output
  - _self_
convention: standard  # or paper
seed: 42
force: false   # train again, even if a finished fit exists
dry_run: false # only say what would be downloaded, reused and trained
threads: null  # null is the number of cores, up to 8
split:
  test_share: 0.33
  seed: 42
embedding:
  walks_per_node: 10
  walk_length: 10
  dimensions: 128
  window: 5
  negatives: 5
  subsampling: 0.001
  batch_size: 128
  learning_rate: 0.025
