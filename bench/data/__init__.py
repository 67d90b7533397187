"""The data that models are judged on: where it comes from, and how it is read and filtered.

Start at `dataset.py`. A `Dataset` holds `Interactions` and the tables of users and items, and a class of `sources/`
loads it. `tabular/` reads a user's table in any format, and `given/` reads lists and predictions made elsewhere.
"""
