# A share of the items never trains; their rows are the test, and only they are candidates
name: held_out_items
items: 0.2
seed: 42
validation: false
shuffle_train: true
