# ML-1M as sequences, in the order that the SASRec papers use, for split=next_item
defaults: [_ratings, _self_]
name: ml-1m-sequences
reader: movielens_sequences
stand_in: false  # if the file cannot be had, take the same rows from ml-1m, where equal times lie in another order
