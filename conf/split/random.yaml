# A random share of all rows
name: random
test_share: 0.25
seed: 42
validation: false
shuffle_train: true
