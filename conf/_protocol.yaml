defaults:
  - _listing
  - _self_
ties: null    # equal scores go by id or by seed; null is seed under convention=standard, and otherwise id
refit: false  # train on the validation part too, for the epochs that early stopping chose
