import numpy as np
import pytest
import torch
from scipy import sparse

from bench.algorithms.kernels.graph_layers import DeviceLayers, StripedLayers

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("summing", [StripedLayers, DeviceLayers])
@pytest.mark.parametrize(
    ("nodes", "factors", "layers"),
    [(40, 64, 3), (40, 1, 0), (3, 17, 1), (90, 40, 4), (65_535, 2, 2), (65_536, 2, 2), (70_000, 2, 2)],
)
def test_the_mean_of_layers_and_its_transpose_are_scipys(summing, nodes, factors, layers):
    generator = np.random.default_rng(nodes)
    sources = np.repeat(np.arange(nodes), generator.integers(1, 12, nodes))
    edges = sparse.csr_matrix((np.ones(len(sources)), (sources, generator.integers(nodes, size=len(sources)))))
    edges.resize(nodes, nodes)
    adjacency = (edges + edges.T).sign()
    scale = sparse.diags(adjacency.getnnz(axis=1) ** -0.5)

    def mean_of_layers(start):
        reached = [start]
        for _ in range(layers):
            reached.append(scale @ adjacency @ scale @ reached[-1])
        return np.mean(reached, axis=0)

    graph = summing(adjacency, layers, torch.empty(nodes, factors))
    for wanted in (generator.integers(nodes, size=nodes), np.array([nodes - 1, 0, nodes - 1, 1])):
        table = generator.standard_normal((nodes, factors), dtype=np.float32)
        means = graph.mean_at(torch.tensor(table), torch.tensor(wanted))
        np.testing.assert_allclose(means, mean_of_layers(table)[wanted], atol=1e-5)

        rows, spread = generator.standard_normal((len(wanted), factors), dtype=np.float32), np.zeros(table.shape)
        np.add.at(spread, wanted, rows)
        gradient = graph.transposed(torch.tensor(rows), torch.tensor(wanted))
        np.testing.assert_allclose(gradient, mean_of_layers(spread), atol=1e-5)
