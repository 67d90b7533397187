"""Metrics: pure functions from `Evidence` (evidence.py) to `Measured` (measured.py).

Start at `registry.yaml`, which gives each metric's formula, range and needs. A metric is the function of its name in
the file of its family: `ranking.py`, `classification.py`, `predictive.py`, `correlation.py` or `beyond_accuracy.py`.
docs/contributing.md says how to add one.

`conventions.py` has the other definitions of the same metrics, the paper's and the libraries'. `measures.py`,
`overlap.py` and `link_prediction.py` are about the similarity of two vectors.
"""
