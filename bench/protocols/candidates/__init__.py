"""One module for each choice of the items that held-out ones are ranked against."""
