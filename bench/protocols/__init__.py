"""How a data set becomes the `Split` on which models are trained and judged. Start at `protocol.py`."""
