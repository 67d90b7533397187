"""From a fit, or from another tool's files, to each user's values and their means.

Start at `evaluator.py`. `of_fit.py` and `submission.py` prepare what it is shown, and `planned_metrics.py` turns the
names that a user asked for into metrics.
"""
