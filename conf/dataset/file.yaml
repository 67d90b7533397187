# Your own ratings or interactions, by dataset.path
defaults: [_ratings, _file, _self_]
name: file
reader: ratings_file
path: null  # the file
where: null  # keep the rows with a value, as in event=transaction or {event:[cart,transaction]}
weights: null  # a rating for each event, as in {view:1,purchase:5}; 0 leaves its rows out
user: null  # the users' column, if it has an unusual name
item: null  # the items' column
rating: null  # the ratings' column; none turns it off
timestamp: null  # the times' column; none turns it off
event: null  # the events' column
outcome: null  # a yes-or-no column, whose rows of no are left out; none keeps every row
