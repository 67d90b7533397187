defaults:
  - _output
  - _self_
port: 5000  # if it is busy, a free one is taken
