defaults:
  - _output
  - _self_

kind: null       # fit, evaluation, comparison or any other that the list shows
status: null     # finished, failed, killed or running
dataset: null    # one name or a list, in which * stands for any text
algorithm: null  # the model; like dataset, it takes a list and *
command: null    # run, compare, tune, reproduce and so on; fits have their own, fits
id: null         # the start of a run's id
before: null     # a date, as in 2025-01-31
after: null  # like before
metrics: [ndcg@10]  # the columns of values to show
delete: false    # show what deleting these runs would remove
confirm: false   # with delete, remove it
