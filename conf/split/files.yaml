# Your own files, by split.train and split.test
name: files
train: null
test: null
history: null  # rows that test users are scored from, and that no model trains on
seed: 42
validation: false
shuffle_train: false  # training rows come in the file's order
filter_on: train  # dataset.core and dataset.item_core count the training rows, or all
