# MovieLens: 100,000 ratings
defaults: [_ratings, _self_]
name: ml-100k
reader: movielens
