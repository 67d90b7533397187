reference: null  # test each entry against this one; null tests all pairs
alpha: 0.05      # intervals cover 1 - alpha
require: null    # better or not_worse: exit with status 1 unless every other entry is shown to be so, on the first metric
margin: 0        # how far an entry may trail the reference, or must beat it, in the metric's units
