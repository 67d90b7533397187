defaults:
  - dataset: null
  - split: per_item
  - candidates: all
  - _output
  - _self_

available: null      # a file of the only items that may be recommended
export: null         # a folder for the split's parts and candidates
export_format: csv   # or parquet, or recbole
force: false         # replace the files of another split in that folder
