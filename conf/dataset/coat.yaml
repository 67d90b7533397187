# Ratings of coats that shoppers chose. split=published tests on coats that were drawn at random
defaults: [_ratings, _self_]
name: coat
reader: coat
