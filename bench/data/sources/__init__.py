"""One module for each source of data, and the downloads.

Start at `source.py`. To add a data set, write a module with a subclass of `RatingsSource` that gives `read`, as
`beauty.py` does, and a config in `conf/dataset/` whose `reader` names that module.
"""
