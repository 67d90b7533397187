defaults:
  - dataset: ml-100k
  - split: per_item
  - metrics: tables
  - executor: serial
  - _tuning
  - _testing
  - _judging
  - _training
  - _output
  - _self_
study: null       # a YAML file with any of these keys
algorithms: null  # as in [ease,my_model.py:MyModel,{name:ease,label:weak,regularization:1}]
datasets: null    # several data sets, in place of dataset
seed: 42
seeds: 5          # the model seeds are seed, seed + 1 and so on
trials: 0         # tune each algorithm first, with this budget
