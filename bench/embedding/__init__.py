"""Vectors for the nodes of a graph: held-out pairs, random walks and skip-gram."""
