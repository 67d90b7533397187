# The split that the data set comes with
name: published
seed: 42
validation: false
shuffle_train: false  # training rows come in the file's order
filter_on: train  # dataset.core and dataset.item_core count the training rows, or all
