defaults:
  - dataset: ml-100k
  - split: per_item
  - algorithm: ials
  - metrics: tables
  - executor: serial
  - _tuning
  - _judging
  - _training
  - _output
  - _self_
trials: 30
seed: 42
