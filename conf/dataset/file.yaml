# Your own ratings or interactions, by dataset.path
defaults: [_ratings, _file, _self_]
name: file
reader: ratings_file
path: null
where: null  # keep the rows with a value, as in event=transaction or {event:[cart,transaction]}
weights: null  # a rating for each event, as in {view:1,purchase:5}; 0 leaves its rows out
# The columns, if they have unusual names. none turns rating or timestamp off:
user: null
item: null
rating: null
timestamp: null
event: null
outcome: null  # a yes-or-no column, whose rows of no are left out; none keeps every row
