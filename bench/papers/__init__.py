"""Paper files: reading them, planning their tables, and judging their cells. No paper is known here by name.

Start at `paper.py`, which says what a paper is. `reading.py` reads one, `table_plans.py` turns a table into the plans
of a study, and `cells.py` gives each cell its verdict.
"""
