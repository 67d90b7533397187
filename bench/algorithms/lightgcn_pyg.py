"""The stock LightGCN of torch-geometric, trained like ours."""

import warnings

import torch
from scipy import sparse

from bench.algorithms.lightgcn import Embed, LightGCN


class GeometricLightGCN(LightGCN):
    """A cross-check for `lightgcn`, whose settings, sampling and loss it shares."""

    def network(self, rated: sparse.csr_matrix, start: torch.Tensor) -> tuple[torch.Tensor, Embed]:
        from torch_geometric.nn import models

        # A matrix that is normalised beforehand is its fastest input on a CPU.
        model = models.LightGCN(len(start), self.factors, self.layers, normalize=False).to(self.device)
        model.embedding.weight.data.copy_(start)
        adjacency = sparse.bmat([[None, rated], [rated.T, None]], format="csr")
        scale = sparse.diags(adjacency.getnnz(axis=1) ** -0.5)
        adjacency = (scale @ adjacency @ scale).astype("float32").tocsr().sorted_indices()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # torch calls sparse tensors a beta feature
            indices = (torch.tensor(part, dtype=torch.int64) for part in (adjacency.indptr, adjacency.indices))
            matrix = torch.sparse_csr_tensor(*indices, torch.tensor(adjacency.data), adjacency.shape)
        matrix = matrix.to(self.device)
        table = model.embedding.weight
        return table, lambda nodes: (model.get_embedding(matrix).index_select(0, nodes), table.index_select(0, nodes))
