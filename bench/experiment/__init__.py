"""Running things: fits, evaluations, executors, and the MLflow store that records them."""
