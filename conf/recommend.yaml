defaults:
  - dataset: null
  - algorithm: null
  - _listing
  - _output
  - _self_
output: null         # the file to write, ending in .csv or .parquet
k: 10  # the length of a list
users: null          # a file of the users who get a list; null takes every user
propensities: null   # a file of them, popularity or published, for a model that trains on them
settings_from: null  # the id of a run of tune, compare or run, whose model and settings are taken
row: null            # the label of the model, if that run is a comparison
seed: 42  # of the model's random numbers
device: cpu          # cpu or cuda, for the models that take one
threads: null        # null is the number of cores, up to 8
