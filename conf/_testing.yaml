reference: null  # test each entry against this one; null tests all pairs
alpha: 0.05      # intervals cover 1 - alpha
