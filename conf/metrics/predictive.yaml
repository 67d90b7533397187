# The six metrics of Table 8
defaults: [_options, _self_]
optional: [rmse, mae, mse, mape, r2, explained_variance]
