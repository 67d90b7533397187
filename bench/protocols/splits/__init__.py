"""One module for each way to split rows.

Start at `splitter.py`. To add a split, write a module with a subclass of `Splitter` that gives `cut`, as `coin_flip.py`
does, and a config in `conf/split/` whose `name` names that module. `by_time.py` and `given.py` hold the bases of splits
by time and of parts that someone else has cut. `trials.py` derives the split that tuning uses.
"""
