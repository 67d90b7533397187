# The held-out items, and a sample of those that the user has in no part
name: uniform
count: 100  # negatives for each user
seed: 42  # of their draw
