"""How a `Dataset` becomes the `Split` on which models are trained and judged.

Start at `split.py` for what a split is, and then `protocol.py`, which makes one: a splitter of `splits/` cuts the rows,
and a class of `candidates/` chooses what the held-out items are ranked against.
"""
