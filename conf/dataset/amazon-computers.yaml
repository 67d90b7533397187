# A small graph: the computers part of Electronics (Shchur et al. 2018)
name: amazon-computers
reader: amazon_subgraph
