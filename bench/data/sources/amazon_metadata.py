"""The co-purchase graph in Amazon's product metadata."""

import json
from array import array
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bench.data.graph import Graph
from bench.data.ids import Ids
from bench.data.provenance import Provenance
from bench.data.sources.amazon import PRODUCTS, amazon_file, category_name, fetch_category
from bench.data.sources.publishers import Published
from bench.data.sources.source import DataSource
from bench.data.tabular.records import bad_line, read_records
from bench.data.tabular.text import DAMAGE
from bench.support.atomic import replacing
from bench.support.digest import digest, file_digest
from bench.support.errors import InputError
from bench.support.locations import data_cache
from bench.support.messages import say, warn

LINK_WEIGHTS = {"bought_together": 1.2, "also_bought": 1.0, "also_viewed": 0.5}
MIN_ALSO_BOUGHT = 2
_LATER_NAMES = {"bought_together": "bought_together", "also_bought": "also_buy", "also_viewed": "also_view"}
_KEYS_OF_2018 = {"also_buy", "also_view", "main_cat", "category"}


class Contents(NamedTuple):
    """What a file held: its release, its number of products, and how many of those were kept."""

    release: str
    products: int
    kept: int


class AmazonMetadata(DataSource):
    """The graph of a `category`, or of the file at `path`. With `require_title`, untitled products add no links."""

    category: str
    path: str | None = None
    require_title: bool = True

    def published(self) -> list[Published]:
        return [] if self.path else [amazon_file(self.category, "meta_{}.json.gz")]

    def load_graph(self) -> tuple[Graph, Provenance]:
        published = self.published()
        path = fetch_category(published[0], self.category) if published else self.locate()
        md5 = file_digest(path, "md5")
        graph, contents = _parse_or_reuse(path, md5, self.require_title)
        release, products, kept = contents
        say(f"{path.name} is the {release} release: {kept:,} of {products:,} products are kept.")
        expected_products = PRODUCTS.get(category_name(self.category), products)
        difference = _difference(published[0], path, md5, contents, expected_products) if published else None
        provenance = Provenance(str(path), difference, release=release)
        provenance.tell(self.title)
        return graph, provenance


def _difference(published: Published, path: Path, md5: str, contents: Contents, expected_products: int) -> str | None:
    if contents.release != "2014":
        return f"this {path.name} is the {contents.release} release, and the paper used that of 2014"
    if path.suffix == ".gz" and published.md5:
        return None if md5 == published.md5 else f"this {path.name} lacks the publisher's checksum"
    if contents.products != expected_products:
        return f"this {path.name} has {contents.products:,} products, and the publisher's has {expected_products:,}"
    return None


def _release(product: dict[str, Any]) -> str:
    if "parent_asin" in product:
        return "2023"
    return "2014" if _KEYS_OF_2018.isdisjoint(product) else "2018"


def _links(path: Path, number: int, product: dict[str, Any]) -> dict[str, list[str]]:
    """The ids that a product links to, by the kind of link."""
    related = product.get("related") or {kind: product.get(name) for kind, name in _LATER_NAMES.items()}
    if isinstance(related, dict):
        links = {kind: related.get(kind) or [] for kind in LINK_WEIGHTS}
        if all(isinstance(ids, list) and set(map(type, ids)) <= {str} for ids in links.values()):
            return links
    raise bad_line(path, number, "has links that are not lists of product ids")


def parse_metadata(path: Path, require_title: bool) -> tuple[Graph, Contents]:
    """The graph, and counts of what the file held. A product that is listed again counts once."""
    nodes: dict[str, int] = {}
    sources, targets, weights = array("i"), array("i"), array("d")
    kept: set[str] = set()
    release = "2014"
    products = 0
    for number, product in read_records(path):
        asin = product.get("asin", product.get("parent_asin"))
        if not isinstance(asin, str) or "reviewerID" in product or "user_id" in product:
            raise bad_line(path, number, "does not describe a product (reviews are not metadata)")
        asin = asin.upper()
        products += 1
        release = max(release, _release(product))
        links = _links(path, number, product)
        lacks_title = require_title and not product.get("title")
        if len(links["also_bought"]) < MIN_ALSO_BOUGHT or lacks_title or asin in kept:
            continue
        kept.add(asin)
        source = nodes.setdefault(asin, len(nodes))
        for kind, ids in links.items():
            targets.extend([nodes.setdefault(other.upper(), len(nodes)) for other in ids])
            sources.extend([source] * len(ids))
            weights.extend([LINK_WEIGHTS[kind]] * len(ids))
    if not kept:
        raise _empty_graph(path, products, require_title)
    names = np.array(list(nodes), dtype=object)
    graph = Graph.from_links(Ids(np.array(sources), names), Ids(np.array(targets), names), np.array(weights))
    return graph, Contents(release, products, len(kept))


def _empty_graph(path: Path, products: int, require_title: bool) -> InputError:
    start = f"{path} leaves an empty graph: none of its {products:,} products has"
    links = f"at least {MIN_ALSO_BOUGHT} also-bought links"
    if require_title:
        return InputError(f"{start} a title and {links}. dataset.require_title=false drops the first condition.")
    return InputError(f"{start} {links}.")


def _parse_or_reuse(path: Path, md5: str, require_title: bool) -> tuple[Graph, Contents]:
    """Parsing is slow, so the graph is cached under the file's content and the code that parsed it."""
    code = [file_digest(Path(__file__).parent / name) for name in ("amazon_metadata.py", "../graph.py", "../ids.py")]
    cache = data_cache() / "graphs" / f"{digest(md5, require_title, code)[:32]}.npz"
    with suppress(ValueError, KeyError, *DAMAGE), np.load(cache) as stored:
        facts = json.loads(stored["facts"].tobytes())
        node_ids = np.array(facts["node_ids"], dtype=object)
        graph = Graph(stored["sources"], stored["targets"], stored["weights"], node_ids)
        return graph, Contents(facts["release"], facts["products"], facts["kept"])

    graph, contents = parse_metadata(path, require_title)
    facts = contents._asdict() | {"node_ids": graph.node_ids.tolist()}
    encoded = np.frombuffer(json.dumps(facts).encode(), np.uint8)  # an array of texts would be pickled
    try:
        with replacing(cache) as scratch:
            np.savez(scratch, sources=graph.sources, targets=graph.targets, weights=graph.weights, facts=encoded)
    except OSError as error:
        warn(f"The parsed graph could not be cached: {error}")
    return graph, contents
