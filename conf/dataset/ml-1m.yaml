# MovieLens: 1 million ratings
defaults: [_ratings, _self_]
name: ml-1m
reader: movielens
