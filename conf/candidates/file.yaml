# The held-out items, and the negatives that a file lists
name: file
path: null  # rows of user and item, or NCF's layout; null takes those that the data set comes with
