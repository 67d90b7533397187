# The stock LightGCN of torch-geometric.
defaults: [lightgcn, _self_]
_target_: bench.algorithms.lightgcn_pyg:GeometricLightGCN
