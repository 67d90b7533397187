"""One fit: its key, scores, top-k and stored arrays. A fit's key depends on this code, and on what it imports.

Start at `fit_task.py`. A `FitTask` has a `Trainer` fit the model, a `FittedModel` turns its scores into lists and ranks
(`topk.py`), and `artifacts.py` stores those. Throughout, a `model` is an algorithm with its settings, and a
`recommender` is the object with `fit` and `score` that is made from it.
"""
