# The split that the data set comes with
name: published
seed: 42  # of the cut, the order of ties and the shuffle of the training rows
validation: false  # true or a share cuts a validation part from the training rows
shuffle_train: false  # training rows come in the file's order
filter_on: train  # dataset.core and dataset.item_core count the training rows, or all
