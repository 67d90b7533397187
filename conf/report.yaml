defaults:
  - _output
  - _self_
export: []  # any of latex, svg and pdf
