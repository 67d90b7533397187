# The held-out items, and a sample of those that the user has in no part
name: uniform
count: 100
seed: 42
