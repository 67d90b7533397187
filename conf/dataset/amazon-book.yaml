# Books that users reviewed. It has LightGCN's split for split=published
defaults: [_ratings, _self_]
name: amazon-book
reader: lightgcn_splits
