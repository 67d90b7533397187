defaults:
  - dataset: null
  - split: per_item
  - _output
  - _self_
