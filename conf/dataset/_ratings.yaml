duplicates: latest  # for a repeated pair of user and item: latest, mean, sum or refuse
min_rating: null    # drop the rows rated lower
core: null          # then drop users and items with fewer rows, until none is left
