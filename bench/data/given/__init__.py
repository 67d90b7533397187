"""Another tool's lists and predictions, and their truth, brought onto one set of ids. Start at `lists.py`."""
