# The split that the data set comes with
name: published
seed: 42
validation: false
