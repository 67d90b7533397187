# Spark's coin flip for each row: the split of Table 7
name: coin_flip
test_share: 0.25
seed: 123
validation: false
shuffle_train: true
