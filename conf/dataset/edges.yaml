# Your own graph, as an edge list, by dataset.path
defaults: [_file, _self_]
name: edges
reader: edges
path: null  # the file
source: null  # the column of an edge's first node, if it has an unusual name
target: null  # that of its second node
weight: null  # that of its weight
