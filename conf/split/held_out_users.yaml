# A share of the users never trains, and is scored from a part of their rows
name: held_out_users
users: 0.2
test_share: 0.2  # of each such user's rows
seed: 42
validation: false
shuffle_train: true
