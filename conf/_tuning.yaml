objective: ndcg         # the metric that tuning seeks, at the first k
validation_users: null  # validate on a fixed sample of this many users
prune: false            # first try a fifth of the epochs, and drop the worse half of the trials there
