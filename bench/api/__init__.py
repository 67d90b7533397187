"""The commands as typed Python functions, which `bench` exports.

Start at `calling.py`: it turns a function's arguments into its command's settings.
"""
