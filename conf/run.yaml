defaults:
  - dataset: ml-100k
  - split: per_item
  - algorithm: popularity
  - metrics: tables
  - executor: serial
  - _judging
  - _training
  - _output
  - _self_
seed: 42
