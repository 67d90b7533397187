defaults:
  - dataset: ml-100k
  - split: per_item
  - candidates: all
  - algorithm: popularity
  - metrics: tables
  - executor: local
  - _protocol
  - _judging
  - _training
  - _output
  - _self_
seed: 42  # of the model's random numbers
