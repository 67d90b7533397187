"""The fits that a command asks for, and what is concluded from them.

Start at `study.py`. A `Study` holds one `ModelPlan` for each model and data set, which may tune it first (`tuning.py`).
`comparing.py` turns their evaluations into a `Comparison`, and `paper_export.py` saves that as a paper file.
"""
