# One of several random folds
name: kfold
folds: 5  # how many there are
fold: 0  # the one that is the test, counted from 0
seed: 42  # of the cut, the order of ties and the shuffle of the training rows
validation: false  # true or a share cuts a validation part from the training rows
shuffle_train: true  # models get their training rows in a seeded shuffle
