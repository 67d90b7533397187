# Ratings from any Amazon reviews, by dataset.category or dataset.path
defaults: [_ratings, _self_]
name: amazon-reviews
reader: amazon_reviews
category: null
path: null
