"""The command line: parsing, printing and the exit status. Start at `main.py`."""
