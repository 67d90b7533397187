# Each user's last row, scored from the rows before it
name: next_item
ties: seed  # rows of one time are ordered by the seed, or as in the file
seed: 42
validation: true
shuffle_train: true
filter_on: train  # dataset.core and dataset.item_core count the training rows, or all
