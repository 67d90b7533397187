defaults:
  - executor: serial
  - _training
  - _output
  - _self_
tables: [5, 6, 7, 8, 9, 10]
datasets: null    # only these, as in [ml-100k]
algorithms: null  # only these, as in [sar,bpr]
strict: false     # exit with status 1 if a cell differs or was not run
