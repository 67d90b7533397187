"""What a new policy would earn, estimated from the log of an old one.

Start at `analysis.py`. It reads the log (`impressions.py`) and each policy (`policies.py`), checks that the log can
speak for the policy (`support.py`), and applies the `estimators.py`, two of which use `reward_model.py`.
"""
