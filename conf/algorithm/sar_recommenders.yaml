# The stock SAR of recommenders. Needs that extra.
defaults: [sar, _self_]
_target_: bench.algorithms.sar_recommenders:RecommendersSAR
