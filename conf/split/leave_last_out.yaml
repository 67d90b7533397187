# Each user's latest rows
name: leave_last_out
last: 1
seed: 42
validation: false
shuffle_train: true
filter_on: train  # dataset.core and dataset.item_core count the training rows, or all
