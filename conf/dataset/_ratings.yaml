duplicates: latest  # for a repeated pair of user and item: latest, mean, sum, refuse or keep
min_rating: null    # drop the rows rated lower
item_core: null     # then drop the items with fewer rows
core: null          # then drop users and items with fewer rows, until none is left
items: null         # a file with a row for each item: its title, genres and other features
ids: null           # numbers makes 007, 7.0 and 7 one id; text takes every id as it is spelled, even NA
