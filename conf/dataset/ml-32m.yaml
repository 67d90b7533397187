# MovieLens: 32 million ratings
defaults: [_ratings, _self_]
name: ml-32m
reader: movielens
