exclude_seen: true  # false lets a list hold items that the user has had
ties: id            # equal scores go by ascending id, or by seed: split.seed
refit: false        # train on the validation part too, for the epochs that early stopping chose
