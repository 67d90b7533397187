# Your own ratings or interactions, by dataset.path
defaults: [_ratings, _file, _self_]
name: file
reader: ratings_file
path: null
# The columns, if they have unusual names:
user: null
item: null
rating: null
timestamp: null
