"""Business metrics and A/B tests from an event log. `offpolicy/` estimates what a policy would earn without a test.

Start at `analysis.py`. It divides the log (`events.py`) into groups (`groups.py`), estimates each outcome
(`outcomes.py`, `business.py`) in each group (`estimates.py`), and tests the groups against the control
(`significance.py`). `results.py` has the records of what it finds.
"""
