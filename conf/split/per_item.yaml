# A random share of each item's rows: the split of Tables 8-10
name: per_item
test_share: 0.25
seed: 42
validation: false
shuffle_train: false  # training rows come grouped by item, as the paper's did
