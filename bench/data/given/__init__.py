"""Another tool's lists and predictions, and their truth, made ready to be evaluated.

Start at `files.py`, which reads each file into a `Table`. `rows.py` brings the tables onto one set of ids, and
`lists.py` puts each user's items in order. The other modules each handle one habit of such files.
"""
