objective: ndcg         # the metric that tuning seeks, at the first k
validation_users: null  # validate on a fixed sample of this many users
