import json
from pathlib import Path

import numpy as np
import pytest

from bench.data.sources import amazon_metadata
from bench.data.sources.amazon_metadata import AmazonMetadata
from bench.data.sources.amazon_reviews import read_reviews
from bench.data.sources.amazon_subgraph import AmazonSubgraph
from bench.data.sources.edges import Edges
from bench.support.errors import InputError
from tests.helpers import rows_of

PRODUCTS = [
    {
        "asin": "a",
        "title": "A",
        "related": {"also_bought": ["B", "c"], "bought_together": ["b"], "buy_after_viewing": ["z"]},
    },
    {"asin": "B", "title": "B", "related": {"also_bought": ["A", "d"], "also_viewed": ["d"]}},
    {"asin": "c", "related": {"also_bought": ["x", "y"]}},
    {"asin": "d", "title": "D", "related": {"also_bought": ["x"]}},
]


def metadata(path, **settings):
    return AmazonMetadata(
        name="books", reader="amazon_metadata", category="Books", path=str(path), **settings
    ).load_graph()


def write(lines):
    Path("meta.json").write_text("\n".join(map(str, lines)))
    return Path("meta.json")


def edges_of(graph):
    ends = zip(graph.node_ids[graph.sources], graph.node_ids[graph.targets], strict=True)
    return dict(zip(ends, graph.weights.round(5), strict=True))


def test_the_graph_by_hand():
    assert edges_of(metadata(write(PRODUCTS))[0]) == {("A", "B"): 3.2, ("A", "C"): 1, ("B", "D"): 1.5}


PRODUCT_OF_2018 = json.dumps({"asin": "a", "title": "A", "also_buy": ["b", "c"], "also_view": ["b"]})


def test_the_2018_release_is_told_apart():
    assert metadata(write([PRODUCT_OF_2018]))[1].release == "2018"


def test_a_product_that_is_listed_twice_counts_once():
    graph, _ = metadata(write([PRODUCT_OF_2018, PRODUCT_OF_2018]))
    assert edges_of(graph) == {("A", "B"): 1.5, ("A", "C"): 1}


def test_the_cache_follows_the_content(monkeypatch):
    first = metadata(write(PRODUCTS))[0]
    assert len(metadata(write(PRODUCTS[:1]))[0]) == 2
    monkeypatch.setattr(amazon_metadata, "parse_metadata", None)
    assert metadata(write(PRODUCTS))[0].digest == first.digest


@pytest.mark.parametrize(
    "line",
    [
        "{'asin': open('ran', 'w')}",
        "__import__('pathlib').Path('ran').touch()",
        "{'asin': 'a', 'related': {'also_bought': 'bc'}}",
        "{'asin': 'cut",
        "{'a': " + "[" * 300 + "]" * 300 + "}",
        '{"asin": "a", "b": ' + "[" * 300 + "]" * 300 + "}",
    ],
    ids=lambda line: line[:25],
)
def test_a_bad_line_is_refused_without_being_run(line):
    with pytest.raises(InputError, match=r"meta\.json, line 2"):
        metadata(write([PRODUCTS[0], line]))
    assert not Path("ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "require_title", "expected"),
    [
        ("meta_Books.head1000.json.gz", True, (244, 3_856, 5_139, 5_401.8)),
        ("meta_Cell_Phones_and_Accessories.5core.REBUILT.json.gz", False, (9_316, 90_215, 540_680, 601_578.8)),
    ],
)
def test_fingerprints(real_data, name, require_title, expected):
    graph, contents = amazon_metadata.parse_metadata(real_data / "samples/amazon-2014" / name, require_title)
    assert (contents.kept, len(graph.node_ids), len(graph), round(graph.weights.sum(), 1)) == expected


def test_real_metadata_of_2018_is_told_apart(real_data):
    assert metadata(real_data / "samples/amazon-2018/meta_Magazine_Subscriptions.json.gz")[1].release == "2018"


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["amazon-2014/meta_Amazon_Instant_Video.json.gz", "amazon-2023/meta_Subscription_Boxes.jsonl.gz"]
)
def test_real_metadata_that_leaves_no_graph_is_refused(real_data, name):
    with pytest.raises(InputError, match="leaves an empty graph"):
        metadata(real_data / "samples" / name)


@pytest.mark.parametrize(("name", "edges"), [("amazon-photo", 119_081), ("amazon-computers", 245_861)])
def test_the_subgraphs_have_their_published_edges(real_data, name, edges):
    assert len(AmazonSubgraph(name=name, reader="amazon_subgraph").load_graph()[0]) == edges


@pytest.mark.slow
def test_real_reviews_of_each_layout(real_data):
    samples = real_data / "samples"
    instruments = read_reviews(samples / "amazon-2014/reviews_Musical_Instruments_5.json.gz")
    assert (len(instruments), *instruments.shape) == (10_261, 1_429, 900)
    assert read_reviews(samples / "amazon-2014/ratings_Electronics.head.csv").item_ids[0] == "0132793040"
    assert read_reviews(samples / "amazon-2018/Movies_and_TV_5.head.json.gz").item_ids[0].startswith("000")


@pytest.mark.parametrize(
    "content",
    [
        '{"reviewerID": "AU1", "asin": "007", "overall": 4.0, "unixReviewTime": 1600000000}',
        '{"user_id": "AU1", "asin": "B1", "parent_asin": "007", "rating": 4.0, "timestamp": 1600000000000}',
        "AU1,007,4.0,1600000000",
        "007,AU1,4.0,1600000000",
        "user_id,parent_asin,rating,timestamp\nAU1,007,4.0,1600000000000",
    ],
)
def test_every_review_format_gives_the_same_row(content):
    assert rows_of(read_reviews(write([content]))) == [("AU1", "007", 4, 1_600_000_000)]


EDGE_LIST = Edges(name="edges", reader="edges", path="edges.csv")


def test_an_edge_list_sums_both_directions():
    Path("edges.csv").write_text("Source;Target;Weight\n007;7;1,5\n7;007;2\n")
    assert edges_of(EDGE_LIST.load_graph()[0]) == {("007", "7"): 3.5}


def test_an_edge_without_weight_is_refused():
    Path("edges.csv").write_text("source,target,weight\na,b,0\n")
    with pytest.raises(InputError, match=r"line 2: .* is not above 0"):
        EDGE_LIST.load_graph()


def test_an_adjacency_file_is_never_unpickled(monkeypatch, tmp_path):
    np.savez("amazon_electronics_photo.npz", adj_data=np.array([{}], dtype=object))
    monkeypatch.setenv("RECSYS_BENCH_DATA", str(tmp_path))
    with pytest.raises(InputError, match="not a readable adjacency file"):
        AmazonSubgraph(name="amazon-photo", reader="amazon_subgraph").load_graph()
