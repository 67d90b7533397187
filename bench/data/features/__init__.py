"""What is known of users and items beside their interactions, and the same as numbers.

Start at `table.py`. `kinds.py` tells what a column holds, `vectors.py` turns each kind into numbers, and `encoder.py`
runs a pretrained model over texts.
"""
