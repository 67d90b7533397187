# MovieLens: 10 million ratings
defaults: [_ratings, _self_]
name: ml-10m
reader: movielens
