defaults:
  - dataset: null
  - split: per_item
  - candidates: all
  - _output
  - _self_

repeats: null        # true keeps the rows of items that come again
relevant_events: null  # as in [purchase]: the test part holds only these events
available: null      # a file of the only items that may be recommended
export: null         # a folder for the split's parts and candidates
export_format: csv   # csv, parquet or recbole
force: false         # replace the files of another split in that folder
