# Places at which users checked in. It has LightGCN's split for split=published
defaults: [_ratings, _self_]
name: gowalla
reader: lightgcn_splits
