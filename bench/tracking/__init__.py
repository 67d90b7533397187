"""The record of results: a workspace on disk, and its runs in MLflow.

Start at `store.py`, which says what can be asked of the record, and `opening.py`, which opens one for a command.
`mlflow_store.py` does the work, with `run_reader.py`, `run_files.py` and `run_tags.py`. On the command line it does
so in a second process (`service.py`), for which `remote_store.py` stands in.
"""
