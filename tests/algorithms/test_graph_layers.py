import numpy as np
import pytest
import torch
from scipy import sparse

from bench.algorithms.graph_layers import DeviceLayers, StripedLayers


@pytest.mark.parametrize("summing", [StripedLayers, DeviceLayers])
@pytest.mark.parametrize(
    ("nodes", "factors", "layers"), [(40, 64, 3), (40, 1, 0), (3, 17, 1), (90, 40, 4), (1 << 16, 2, 2), (70_000, 2, 2)]
)
def test_the_sum_of_layers_is_scipys(summing, nodes, factors, layers):
    generator = np.random.default_rng(nodes)
    sources = np.repeat(np.arange(nodes), generator.integers(1, 12, nodes))
    edges = sparse.csr_matrix((np.ones(len(sources)), (sources, generator.integers(nodes, size=len(sources)))))
    edges.resize(nodes, nodes)
    adjacency = (edges + edges.T).sign()
    table = generator.standard_normal((nodes, factors), dtype=np.float32)
    layer, expected = table, table.astype(float)
    for _ in range(layers):
        layer = adjacency @ layer / adjacency.getnnz(axis=1)[:, None]
        expected += layer

    sum_layers, wanted = summing(adjacency, torch.tensor(table)), [nodes - 1, 0, nodes - 1, 1]
    np.testing.assert_allclose(
        sum_layers(torch.tensor(table), layers, torch.tensor(wanted)), expected[wanted], atol=1e-5
    )
    np.testing.assert_allclose(sum_layers(torch.tensor(table), layers, None), expected, atol=1e-5)
