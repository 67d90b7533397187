"""One module for each library whose classes run by name. Its `adapt` gives them `fit` and `score`."""
