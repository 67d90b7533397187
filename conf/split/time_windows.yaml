# A backtest: each window of time is tested after training on all rows before it
name: time_windows
days: 30
end: null  # the last window stops just before this date; null takes the end of the last row's UTC day
seed: 42
validation: false
shuffle_train: true
filter_on: train  # dataset.core and dataset.item_core count the training rows, or all
