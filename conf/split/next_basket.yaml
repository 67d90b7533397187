# Each user's rows at their latest time, such as their last order
name: next_basket
seed: 42  # of the cut, the order of ties and the shuffle of the training rows
validation: false  # true or a share cuts a validation part from the training rows
shuffle_train: true  # models get their training rows in a seeded shuffle
filter_on: train  # dataset.core and dataset.item_core count the training rows, or all
