"""An event log, its outcomes and their tests."""
