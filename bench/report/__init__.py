"""Showing results: tables in several formats, plots, and the HTML page."""
