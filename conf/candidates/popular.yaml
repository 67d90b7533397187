# The same, sampled in proportion to the items' training rows
name: popular
count: 100
seed: 42
