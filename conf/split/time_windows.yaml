# A backtest: each window of time is tested after training on all rows before it
name: time_windows
days: 30  # the length of a window
end: null  # the last window stops just before this date; null takes the end of the last row's UTC day
seed: 42  # of the cut, the order of ties and the shuffle of the training rows
validation: false  # true or a share cuts a validation part from the training rows
shuffle_train: true  # models get their training rows in a seeded shuffle
filter_on: train  # dataset.core and dataset.item_core count the training rows, or all
