"""Models of sequences and of histories, and the sparse linear ones, against other implementations."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from bench.algorithms.kernels import softmax
from bench.algorithms.kernels.item_pairs import gram, summed_rows
from bench.algorithms.kernels.matrices import binary
from bench.algorithms.kernels.softmax import log_partition
from bench.algorithms.kernels.transformer import Dropout, Packed, Transformer
from bench.algorithms.multvae import MultVAE
from bench.fitting.fitted_model import Histories
from bench.protocols.split import Split
from bench.protocols.splits.next_item import NextItem
from perf.ours import fitted
from tests.helpers import fit, generated_ratings, load, pairs, paper_split, score_array


def dense(split):
    return binary(split.train).toarray()


def scores(name, split, **settings):
    with fitted(name, split, **settings) as fitted_model:
        return score_array(fitted_model.recommender.score(np.arange(split.train.shape[0])))


@pytest.mark.parametrize(("alpha", "l1_ratio"), [(0.05, 1e-5), (0.01, 0.5)])
@pytest.mark.slow
def test_slim_against_elastic_net(alpha, l1_ratio):
    from sklearn.linear_model import ElasticNet

    split = paper_split(load(generated_ratings(150, 200)))
    rated = dense(split)
    net = ElasticNet(alpha, l1_ratio=l1_ratio, positive=True, fit_intercept=False, tol=1e-8)
    weights = np.array([net.fit(rated * (np.arange(200) != item), rated[:, item]).coef_.copy() for item in range(20)]).T
    np.testing.assert_allclose(
        scores("slim", split, alpha=alpha, l1_ratio=l1_ratio)[:, :20], rated @ weights, atol=1e-3
    )


def test_puresvd_against_a_dense_svd(small_split):
    left, values, right = np.linalg.svd(dense(small_split))
    np.testing.assert_allclose(
        scores("puresvd", small_split, factors=5), left[:, :5] * values[:5] @ right[:5], atol=1e-8
    )


def test_markov_against_counting():
    train = load(pairs({"u": "A B C A2", "v": "B C", "w": "B A", "x": "C B"}))
    assert scores("markov", Split(train, train), smoothing=0)[3] == pytest.approx([1 / 3, 0, 0, 2 / 3])


def test_dice_against_scipy(small_split):
    from scipy.spatial.distance import cdist

    rated = dense(small_split)
    weights = 1 - cdist(rated.T > 0, rated.T > 0, "dice")
    np.fill_diagonal(weights, 0)
    np.testing.assert_allclose(scores("itemknn", small_split, similarity="dice"), rated @ weights)


def test_shrinkage_in_the_denominator(small_split):
    rated = dense(small_split)
    shared, sizes = rated.T @ rated, rated.sum(axis=0)
    weights = shared / (sizes + sizes[:, None] - shared + 7)
    np.fill_diagonal(weights, 0)
    actual = scores("itemknn", small_split, similarity="jaccard", shrinkage=7, shrink="denominator")
    np.testing.assert_allclose(actual, rated @ weights)


def test_normalised_rp3beta(small_split):
    rated = dense(small_split)
    walk = (rated.T / rated.sum(axis=0)[:, None]) @ (rated / rated.sum(axis=1)[:, None]) / rated.sum(axis=0) ** 0.5
    np.fill_diagonal(walk, 0)
    np.testing.assert_allclose(
        scores("rp3beta", small_split, normalize=True), rated @ (walk / walk.sum(axis=1)[:, None])
    )


@pytest.mark.parametrize(
    "name", ["popularity", "itemknn", "ease", "rp3beta", "sar", "slim", "puresvd", "markov", "multvae", "sasrec"]
)
def test_a_training_users_history_gets_that_users_scores(name, small_split):
    with fitted(name, small_split, **({"epochs": 2} if name in ("multvae", "sasrec") else {})) as fitted_model:
        users = np.array([7, 2, 30])
        actual = fitted_model.recommender.score_histories(Histories(small_split.train, fitted_model).of(users))
        np.testing.assert_allclose(score_array(actual), score_array(fitted_model.recommender.score(users)), atol=1e-6)


def test_ials_folds_a_history_in(small_split):
    rated = dense(small_split)
    users = np.array([4])
    with fitted("ials", small_split, factors=4) as fitted_model:
        items, weights = fitted_model.recommender.item_factors, 1 + rated[4]
        vector = np.linalg.solve(items.T * weights @ items + 10 * np.eye(4), items.T @ (weights * rated[4]))
        actual = fitted_model.recommender.score_histories(Histories(small_split.train, fitted_model).of(users))
        np.testing.assert_allclose(score_array(actual)[0], items @ vector, atol=1e-4)


def test_userknn_finds_the_neighbours_of_a_history(small_split):
    rated = dense(small_split)
    users = np.array([4])
    with fitted("userknn", small_split) as fitted_model:
        unit = rated / np.linalg.norm(rated, axis=1, keepdims=True)
        actual = fitted_model.recommender.score_histories(Histories(small_split.train, fitted_model).of(users))
        np.testing.assert_allclose(score_array(actual)[0], (unit @ unit[4] * (rated > rated[4]).any(axis=1)) @ rated)


@pytest.mark.parametrize("name, side", [("itemknn", "scored"), ("userknn", "voter")])
def test_neighbours_that_the_other_side_keeps(name, side, small_split):
    rated = dense(small_split)
    vectors = rated.T if name == "itemknn" else rated
    shared = vectors @ vectors.T
    dice = 2 * shared / (shared.diagonal()[:, None] + shared.diagonal())
    np.fill_diagonal(dice, 0)
    kept = dice * (np.argsort(np.argsort(-dice, kind="stable")) < 5)
    with fitted(name, small_split, similarity="dice", neighbors=5, neighbors_of=side) as fitted_model:
        expected = rated @ kept.T if name == "itemknn" else kept.T @ rated
        np.testing.assert_allclose(score_array(fitted_model.recommender.score(np.arange(len(rated)))), expected)
        if name == "userknn":
            votes = dice[4] * (dice[4] >= np.sort(kept)[:, -5]) * (rated > rated[4]).any(axis=1)
            actual = fitted_model.recommender.score_histories(
                Histories(small_split.train, fitted_model).of(np.array([4]))
            )
            assert votes.any()
            np.testing.assert_allclose(score_array(actual)[0], votes @ rated)


@pytest.mark.slow
@given(seed=st.integers(0, 10**6), rows=st.integers(1, 600))
def test_the_log_partition_and_its_gradients_against_torch(seed, rows):
    torch.manual_seed(seed)
    hidden, table, weights = (torch.randn(size, 8).mul(3).requires_grad_() for size in (rows, 37, rows))
    weights = weights[:, 0].detach().abs()
    observed, logits = torch.rand(rows, 37) < 0.1 * (seed % 2), hidden @ table.T
    ours = log_partition(hidden, table, weights, sparse.csr_matrix(observed.numpy()) if seed % 2 else None)
    theirs = logits.logsumexp(dim=1) @ weights - logits[observed].sum()

    actual, expected = ([total, *torch.autograd.grad(total, (hidden, table))] for total in (ours, theirs))
    torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-3)


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    """CPU tensors take the GPU's path, in blocks of 10 rows of 37 logits."""
    monkeypatch.setattr(softmax, "_on_a_cpu", softmax._on_any_device)
    monkeypatch.setattr(softmax, "_LOGITS_AT_ONCE_ON_A_GPU", 370)


@pytest.mark.parametrize("observed_share", [0, 0.1])
def test_the_gpus_log_partition_and_its_gradients_against_torch(observed_share, as_on_a_gpu):
    torch.manual_seed(0)
    hidden, table = (torch.randn(rows, 8).mul(3).requires_grad_() for rows in (95, 37))
    weights, observed, logits = torch.rand(95), torch.rand(95, 37) < observed_share, hidden @ table.T
    ours = log_partition(hidden, table, weights, sparse.csr_matrix(observed.numpy()) if observed_share else None)
    theirs = logits.logsumexp(dim=1) @ weights - logits[observed].sum()

    actual, expected = ([total, *torch.autograd.grad(total / 2, (hidden, table))] for total in (ours, theirs))
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)


def test_the_gpus_log_partition_holds_one_block_of_logits_at_a_time(as_on_a_gpu):
    sizes = []

    class RecordSizes(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), options=None):
            result = function(*arguments, **options or {})
            sizes.append(result.numel() if isinstance(result, torch.Tensor) else 0)
            return result

    hidden, table = torch.randn(95, 2, requires_grad=True), torch.randn(37, 2, requires_grad=True)
    with RecordSizes():
        log_partition(hidden, table, torch.ones(95))
    assert max(sizes) == 370


def test_sasrec_against_torchs_own_attention():
    torch.manual_seed(0)
    network, sequences = (
        Transformer(30, 20, 8, 2, 2, Dropout(0, 0)),
        [np.arange(size) * 7 % 30 for size in (3, 20, 1, 17, 4)],
    )
    for parameter in network.parameters():
        parameter.data.normal_(0, 0.5)

    def plainly(sequence):
        hidden = network.items[sequence] * 8**0.5 + network.positions[: len(sequence)]
        for block in network.blocks:
            attention = torch.nn.MultiheadAttention(8, 2)
            attention.in_proj_weight.data = torch.cat([part.weight for part in (block.query, block.key, block.value)])
            attention.in_proj_bias.data = torch.cat([part.bias for part in (block.query, block.key, block.value)])
            attention.out_proj = block.out
            query, future = block.before(hidden), torch.ones(len(sequence), len(sequence)).triu(1).bool()
            hidden = block.between(query + attention(query, hidden, hidden, attn_mask=future)[0])
            hidden = hidden + block.second(block.first(hidden).relu())
        return network.last(hidden)

    torch.testing.assert_close(
        network(Packed.of(sequences, "cpu")), torch.cat(list(map(plainly, sequences))), atol=1e-4, rtol=1e-4
    )


def test_dropout_keeps_the_mean():
    dropped = Dropout(0.2, 0)(torch.ones(300, 100))
    assert dropped.unique().tolist() == [0, 1.25] and dropped.mean().item() == pytest.approx(1, abs=0.01)


def test_dropout_passes_the_gradient_through_its_mask():
    values = torch.ones(300, 100, requires_grad=True)
    dropped = Dropout(0.2, 0)(values)
    dropped.sum().backward()
    assert torch.equal(values.grad, dropped)


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["ce", "bce"])
def test_sasrec_learns_an_order_that_sets_cannot_show(loss):
    frame = pairs(
        {
            str(user): " ".join(str((user + step * (1, -1)[user // 30 % 2]) % 30) for step in range(8))
            for user in range(240)
        }
    )
    split = NextItem(name="next_item").apply(load(frame))
    outputs, _ = fit("sasrec", split, loss=loss, epochs=40, factors=16, blocks=1, learning_rate=0.02)
    assert (outputs.held_places == 1).mean() > 0.8


def test_multvae_against_cornacs_network(small_split):
    from cornac.models.vaecf.vaecf import VAE

    model = MultVAE(1, 500, 0.001, None, 0, "cpu", 3, 5, 0, False, 0.7, 0)
    ours, theirs = model.prepare(small_split.train)[0], VAE(3, [40, 5], "tanh", "mult")
    first, mean, variance, hidden, last = (part for part in theirs.modules() if isinstance(part, torch.nn.Linear))
    ours.inputs.data, ours.bias.data, ours.decoder = first.weight.T, first.bias, hidden
    ours.encoder.weight.data, ours.encoder.bias.data = (
        torch.cat([mean.weight, variance.weight]),
        torch.cat([mean.bias, variance.bias]),
    )
    ours.outputs.data = torch.cat([last.weight, last.bias[:, None]], dim=1)
    rows = torch.tensor(dense(small_split), dtype=torch.float32)
    torch.manual_seed(1)
    expected = theirs.loss(rows, *theirs(rows), 0.7)
    torch.manual_seed(1)
    torch.testing.assert_close(model.loss_of(ours, model.rated, model.rated, 0.7), expected)


def test_cornac_still_calls_the_method_that_bpr_hooks(small_split):
    assert [epoch for epoch, _ in fit("bpr", small_split, epochs=3)[1].curves["epoch/pairs_in_order"]] == [1, 2, 3]


@given(seed=st.integers(0, 10**6), users=st.integers(1, 40), items=st.integers(1, 600))
def test_the_kernels_of_item_pairs_give_scipys_digits(seed, users, items):
    generator = np.random.default_rng(seed)
    rated, weights = sparse.csr_matrix(1.0 * (generator.random((users, items)) < 0.1)), generator.random((items, items))
    assert np.array_equal(gram(rated, np.uint16), (rated.T @ rated).toarray())
    assert np.array_equal(summed_rows(rated, weights), rated @ weights)
