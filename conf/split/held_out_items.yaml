# A share of the items never trains; their rows are the test, and only they are candidates
name: held_out_items
items: 0.2  # the share of the items that is held out
seed: 42  # of the cut, the order of ties and the shuffle of the training rows
validation: false  # true or a share cuts a validation part from the training rows
shuffle_train: true  # models get their training rows in a seeded shuffle
