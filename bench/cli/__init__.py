"""The command line: parsing, printing and the exit status.

Start at `main.py`, which reads the options. `invocation.py` runs the command, and `help.py` describes its keys.
"""
