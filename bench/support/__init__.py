"""Errors, messages, digests, files and processes. Nothing here knows of recommenders."""
