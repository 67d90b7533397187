"""One module for each rule that splits rows, and the candidate sets."""
