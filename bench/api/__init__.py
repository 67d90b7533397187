"""The commands as typed Python functions, which `bench` exports.

Start at `calling.py`: it turns a function's arguments into its command's settings. `training.py` and
`analysing.py` hold the functions, and `tidy.py` puts the caller's process back as it was.
"""
