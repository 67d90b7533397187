"""The jobs as typed Python functions."""
