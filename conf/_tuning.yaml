objective: ndcg         # the metric that tuning seeks, at the first k
validation_users: null  # validate on a fixed sample of this many users
prune: false            # first try a fifth of the epochs, and drop the worse half of the trials there
validation_folds: null  # validate on each of this many random folds of the training part, and take the mean
