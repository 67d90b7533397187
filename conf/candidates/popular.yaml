# The held-out items, and negatives that are sampled in proportion to the items' training rows
name: popular
count: 100  # negatives for each user
seed: 42  # of their draw
