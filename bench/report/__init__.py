"""Showing results: tables in several formats, plots, and the HTML page.

A table is a `grid.Grid` and a plot a `drawing.Plot`; the `*_tables.py` and `plots.py` make them from results.
For the page, start at `writing.py`. `kinds.py` lists the kinds of run, and `sections/` has a file for each.
`command_results.py` holds what the commands return.
"""
