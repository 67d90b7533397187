defaults:
  - algorithm: null
  - _output
  - _self_
