# He et al.'s split of ML-1M with its negatives, for split=published candidates=file
defaults: [_ratings, _self_]
name: ncf-ml-1m
reader: ncf
