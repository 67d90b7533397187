"""`recommend`: a model trained on every row, and its lists in a file.

Start at `making.py`. `task.py` is the fit, `files.py` writes its lists, and `tested_settings.py` reads a model's
settings from an earlier run.
"""
