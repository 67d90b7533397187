"""One module for each place where tasks run. All yield results to the driver, which alone writes to MLflow.

Start at `base.py`, and then read `serial.py`, the simplest. `dask_worker.py` and `file_transfer.py` serve `dask.py`.
To add an executor, write `NAME.py` here with a subclass of `ExecutorSettings`, and `conf/executor/NAME.yaml`.
"""
