# Another tool's lists; path is set from the file's name.
_target_: bench.algorithms.lists:Lists
