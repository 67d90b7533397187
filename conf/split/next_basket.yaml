# Each user's rows at their latest time, such as their last order
name: next_basket
seed: 42
validation: false
shuffle_train: true
filter_on: train  # dataset.core and dataset.item_core count the training rows, or all
