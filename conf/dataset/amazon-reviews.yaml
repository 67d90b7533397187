# Ratings from any Amazon reviews, by dataset.category or dataset.path
defaults: [_ratings, _self_]
name: amazon-reviews
reader: amazon_reviews
category: null  # as Amazon spells it, such as Video_Games
path: null  # the file
