defaults:
  - _output
  - _self_
export: []  # any of latex, svg and pdf
table:          # each comparison's one LaTeX table
  metrics: null  # as in [ndcg@10,recall@10]; null takes the first metric, and recall or the next one
  digits: 4  # decimal places
  deviation: true    # put the standard deviation over seeds and splits after each mean
  improvement: true  # end with a row of the gain in per cent
  model: null    # whose gain that is, over the best of the others; null takes the best model in each column
  label: null    # for \ref; null makes one from the run's id
