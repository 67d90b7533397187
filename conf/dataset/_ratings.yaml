duplicates: null    # for a repeated pair of user and item: latest, mean, sum, refuse or keep; null is latest, or sum with weights
min_rating: null    # drop the rows rated lower
item_core: null     # then drop the items with fewer rows
core: null          # then drop users and items with fewer rows, until none is left
users: null         # a file with a row for each user, and their features
items: null         # a file with a row for each item: its title, genres and other features
user_columns: null  # the features that make the vectors, as [age,city] or with their kinds as {zip:category}
item_columns: null  # the same for the items
encoder: null       # a pretrained model for texts in place of TF-IDF: a name on the Hugging Face hub, or a folder
ids: null           # numbers makes 007, 7.0 and 7 one id; text takes every id as it is spelled, even NA
