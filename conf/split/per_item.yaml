# A random share of each item's rows: the split of Tables 8-10
name: per_item
test_share: 0.25  # the share that is held out for the test
seed: 42  # of the cut, the order of ties and the shuffle of the training rows
validation: false  # true or a share cuts a validation part from the training rows
shuffle_train: false  # training rows come grouped by item, as the paper's did
