"""Finding, digesting and importing users' code."""
