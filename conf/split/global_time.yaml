# The latest rows of all, by share or from a date on
name: global_time
test_share: 0.25
date: null
seed: 42
validation: false
