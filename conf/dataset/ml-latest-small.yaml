# MovieLens: about 100,000 recent ratings
defaults: [_ratings, _self_]
name: ml-latest-small
reader: movielens
