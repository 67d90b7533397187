# MovieLens: 25 million ratings
defaults: [_ratings, _self_]
name: ml-25m
reader: movielens
