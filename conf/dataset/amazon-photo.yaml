# A small graph: the photo part of Electronics (Shchur et al. 2018)
name: amazon-photo
reader: amazon_subgraph
