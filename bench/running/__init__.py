"""Fits and their evaluations as jobs; executors; tuning."""
