"""Errors, messages, digests, files and processes. Nothing here knows of recommenders.

Start at `errors.py` and `messages.py`, which are all that a user hears from us, and at `spec.py`, the base of every
typed setting.
"""
