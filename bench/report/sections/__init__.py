"""What the report says, gathered from MLflow alone. A deleted run is in none of it.

Each kind of run has a file with one function, from the `ReportedRuns` to its `Section`s. `ab_tests.py` is the
shortest, and `../kinds.py` lists them all.
"""
