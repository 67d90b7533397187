# One of several random folds
name: kfold
folds: 5
fold: 0
seed: 42
validation: false
shuffle_train: true
