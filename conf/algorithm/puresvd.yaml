# A truncated singular value decomposition of 0/1 data.
_target_: bench.algorithms.puresvd:PureSVD
factors: 32
_search_space_:
  factors: {low: 2, high: 350, log: true}
