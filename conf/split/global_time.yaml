# The latest rows of all, by share or from a date on
name: global_time
test_share: 0.25  # the share that is held out for the test
date: null  # the test part starts here, in place of test_share
end: null   # rows from this date on are left out
seed: 42  # of the cut, the order of ties and the shuffle of the training rows
validation: false  # true or a share cuts a validation part from the training rows
shuffle_train: true  # models get their training rows in a seeded shuffle
filter_on: train  # dataset.core and dataset.item_core count the training rows, or all
