# Your own graph, as an edge list, by dataset.path
defaults: [_file, _self_]
name: edges
reader: edges
path: null
# The columns, if they have unusual names:
source: null
target: null
weight: null
