"""The workspace and the MLflow store."""
