"""Interactions and graphs: where they come from, how they are read, filtered and split."""
