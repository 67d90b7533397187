defaults:
  - dataset: ml-100k
  - split: per_item
  - candidates: all
  - algorithm: ials
  - metrics: tables
  - executor: local
  - _tuning
  - _protocol
  - _judging
  - _training
  - _output
  - _self_
trials: 30  # how many settings to try
seed: 42  # of the model's random numbers
