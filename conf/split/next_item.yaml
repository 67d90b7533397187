# Each user's last row, scored from the rows before it
name: next_item
ties: seed  # rows of one time are ordered by the seed, or as in the file
seed: 42  # of the cut, the order of ties and the shuffle of the training rows
validation: true  # true or a share cuts a validation part from the training rows
shuffle_train: true  # models get their training rows in a seeded shuffle
filter_on: train  # dataset.core and dataset.item_core count the training rows, or all
