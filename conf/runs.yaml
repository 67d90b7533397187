defaults:
  - _output
  - _self_

kind: null       # fit, evaluation, comparison or any other that the list shows
status: null     # finished, failed, killed or running
dataset: null    # these take one value or a list, and * for any text
algorithm: null
command: null    # run, compare, tune, reproduce and so on; fits have their own, fits
id: null         # the start of a run's id
before: null     # dates, as in 2025-01-31
after: null
metrics: [ndcg@10]
delete: false    # show what deleting these runs would remove
confirm: false   # with delete, remove it
