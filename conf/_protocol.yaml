exclude_seen: true  # false lets a list hold items that the user has had
ties: null          # equal scores go by id or by seed; null is seed under convention=standard, and otherwise id
refit: false        # train on the validation part too, for the epochs that early stopping chose
available: null     # a file of the only items that may be recommended
fallback: popularity  # the list of a tested user whom a model cannot serve: popularity, random or none
