k: 10                      # the length of a list, or several, as in [5,10,20]
convention: standard       # whose formulas: standard, paper, recommenders, lenskit, rectools, trec_eval
relevance_threshold: null  # the lowest rating that is relevant; null takes every held-out row
warm_only: false           # leave out the users without a training row
catalog: null              # a file of all items, with their categories
propensities: null         # a file of them, popularity or published; they enable the metrics ips_* and snips_*
