# Amazon Beauty as sequences, for split=next_item
defaults: [_ratings, _self_]
name: beauty
reader: beauty
