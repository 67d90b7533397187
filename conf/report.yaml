defaults:
  - _output
  - _self_
export: []  # any of latex, svg and pdf
table:          # each comparison's one LaTeX table
  metrics: null  # as in [ndcg@10,recall@10]; null takes the first two
  digits: 4
  label: null    # for \ref; null makes one from the run's id
