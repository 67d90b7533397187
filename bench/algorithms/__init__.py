"""The built-in models, one in each file. A model only fits and scores; the harness does the rest.

Start at `protocol`, which says what a model must have, and then at `trivial` or `ease`, which are short. Each
model's default settings are in `conf/algorithm/`. `kernels` holds the code that several models share, and
`libraries` runs the classes of Surprise, Cornac and implicit.
"""
