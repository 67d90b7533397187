"""Intervals, paired tests between models, and the analysis of A/B tests."""
