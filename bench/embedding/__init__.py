"""Vectors for the nodes of a graph, by skip-gram over random walks.

Start at `training.py`. `walks.py` gives its input, `sampling.py` turns a batch of walks into examples, and `step.py`
learns from them. `pairs.py` holds out the edges on which the vectors are scored.
"""
