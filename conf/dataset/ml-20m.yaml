# MovieLens: 20 million ratings
defaults: [_ratings, _self_]
name: ml-20m
reader: movielens
