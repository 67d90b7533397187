"""Intervals and tests, as pure functions of numbers.

Start at `paired.py`, which compares two models on the same users. `intervals.py` has Student's interval,
`proportions.py` the intervals for two proportions, and `holm.py` the correction for several tests.
"""
