# Businesses that users reviewed. It has LightGCN's split for split=published
defaults: [_ratings, _self_]
name: yelp2018
reader: lightgcn_splits
