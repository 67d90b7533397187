defaults:
  - _output
  - _self_
