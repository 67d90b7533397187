# Your own files, by split.train and split.test
name: files
train: null  # the file of training rows
test: null  # the file of test rows
history: null  # rows that test users are scored from, and that no model trains on
seed: 42  # of the cut, the order of ties and the shuffle of the training rows
validation: false  # a file; or true or a share, to cut one from the training rows
shuffle_train: false  # training rows come in the file's order
filter_on: train  # dataset.core and dataset.item_core count the training rows, or all
