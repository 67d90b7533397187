# A random share of each user's rows
name: per_user
test_share: 0.25
seed: 42
validation: false
shuffle_train: true
