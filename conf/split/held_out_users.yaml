# A share of the users never trains, and is scored from a part of their rows
name: held_out_users
users: 0.2  # the share of the users that is held out
test_share: 0.2  # of each such user's rows
seed: 42  # of the cut, the order of ties and the shuffle of the training rows
validation: false  # true or a share cuts a validation part from the training rows
shuffle_train: true  # models get their training rows in a seeded shuffle
