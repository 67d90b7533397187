defaults:
  - dataset: ml-100k
  - split: per_item
  - candidates: all
  - metrics: tables
  - executor: local
  - _tuning
  - _testing
  - _protocol
  - _judging
  - _training
  - _output
  - _self_
study: null       # a YAML file with any of these keys
algorithms: null  # the models, as in [ease,my_model.py:MyModel,{name:ease,label:weak,regularization:1}]
datasets: null    # several data sets, in place of dataset
on_dataset: null  # a model's settings on one data set, as in {ml-1m:{ease:{regularization:1000}}}
seed: 42  # of the model's random numbers
seeds: 5          # how many fits of each model; their seeds are seed, seed + 1 and so on
trials: 0         # tune each algorithm first, with this budget
splits: 1         # the first folds of kfold, or the split seeds from split.seed on
by: null          # columns of the users, as in [gender,country], for results and tests in each segment
recommend: null   # as in {output:lists.csv}: write the winner's final lists, unless require is not met
copy_data: false  # put your own data files into the comparison's folder
warm_rows_only: null  # predict only for users and items with a training row; null does so if only some models can do more
