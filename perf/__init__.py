"""Speed, scale and parity against other libraries. None of it is part of the package.

`make perf` starts at `__main__.py`. A contest of that name has a function in `ours.py` and one in `theirs.py`, which
`side.py` runs on the files from `inputs.py`. `scale.py`, `parity.py` and `calibration.py` are programs of their own.
"""
