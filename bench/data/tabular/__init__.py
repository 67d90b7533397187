"""Any file or frame, read into typed columns."""
