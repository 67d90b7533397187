"""From a fit, or from another tool's files, to each user's values and their means.

Start at `evaluator.py`. `planned_metrics.py` turns the names that a user asked for into its metrics. What it is shown
comes from `of_fit.py` for a fit, and from `of_files.py` for the files of `evaluate`.
"""
