defaults:
  - dataset: null
  - split: per_item
  - candidates: all
  - _output
  - _self_

export: null         # a folder for the split's parts and candidates
export_format: csv   # or parquet, or recbole
force: false         # replace the files of another split in that folder
