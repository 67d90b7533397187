defaults:
  - executor: local
  - _training
  - _output
  - _self_
paper: jadon2023  # a name that `list` shows, or a YAML file
tables: null      # only these, as in [8,9]
datasets: null    # only these, as in [ml-100k]
algorithms: null  # only these, as in [sar,bpr]
strict: false     # exit with status 1 if a cell differs or was not run
split: {}         # keys to change in every table's split, as in split.ties=file
