"""Metrics: pure functions of arrays, one file for each family, described in `registry.yaml`."""
