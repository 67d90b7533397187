"""Carrying out planned fits: reusing what is stored, computing the rest, and recording it all.

Start at `runner.py`. It takes what `planned.py` defines, and gives the `Fit` and `Evaluation` of `results.py`.
`executors/` has one module for each place where fits can run.
"""
