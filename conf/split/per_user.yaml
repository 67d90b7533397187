# A random share of each user's rows
name: per_user
test_share: 0.25  # the share that is held out for the test
seed: 42  # of the cut, the order of ties and the shuffle of the training rows
validation: false  # true or a share cuts a validation part from the training rows
shuffle_train: true  # models get their training rows in a seeded shuffle
