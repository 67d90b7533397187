# The latest rows of all, by share or from a date on
name: global_time
test_share: 0.25
date: null  # the test part starts here, in place of test_share
end: null   # rows from this date on are left out
seed: 42
validation: false
shuffle_train: true
filter_on: train  # dataset.core and dataset.item_core count the training rows, or all
