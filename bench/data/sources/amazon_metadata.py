"""The co-purchase graph in Amazon's product metadata."""

import json
from array import array
from contextlib import suppress
from pathlib import Path
from typing import Any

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


def _release(product: dict[str, Any]) -> str:
    return "2023" if "parent_asin" in product else "2014" if _KEYS_OF_2018.isdisjoint(product) else "2018"


def _links(path: Path, number: int, product: dict[str, Any]) -> dict[str, list[str]]:
    related = product.get("related") or {kind: product.get(name) for kind, name in _LATER_NAMES.items()}
    if isinstance(related, dict):
        links = {kind: related.get(kind) or [] for kind in LINK_WEIGHTS}
        if all(isinstance(ids, list) and set(map(type, ids)) <= {str} for ids in links.values()):
            return links
    raise bad_line(path, number, "has links that are not lists of product ids")


def parse_metadata(path: Path, require_title: bool) -> tuple[Graph, dict[str, Any]]:
    """The graph, and counts of what the file held. A product that is listed again counts once."""
    nodes: dict[str, int] = {}
    sources, targets, weights = array("i"), array("i"), array("d")
    kept: set[str] = set()
    release, products = "2014", 0
    for number, product in read_records(path):
        asin = product.get("asin", product.get("parent_asin"))
        if not isinstance(asin, str) or "reviewerID" in product or "user_id" in product:
            raise bad_line(path, number, "does not describe a product (reviews are not metadata)")
        products += 1
        release = max(release, _release(product))
        asin, links = asin.upper(), _links(path, number, product)
        has_title = "title" in product and bool(product["title"])
        if len(links["also_bought"]) < MIN_ALSO_BOUGHT or (require_title and not has_title) or asin in kept:
            continue
        kept.add(asin)
        source = nodes.setdefault(asin, len(nodes))
        for kind, ids in links.items():
            targets.extend([nodes.setdefault(other.upper(), len(nodes)) for other in ids])
            sources.extend([source] * len(ids))
            weights.extend([LINK_WEIGHTS[kind]] * len(ids))
    if not kept:
        rule = f"{'a title and ' if require_title else ''}at least {MIN_ALSO_BOUGHT} also-bought links"
        raise InputError(
            f"{path} leaves an empty graph: none of its {products:,} products has {rule}."
            + (" dataset.require_title=false drops the first condition." if require_title else "")
        )
    names = np.array(list(nodes), dtype=object)
    graph = Graph.from_links(Ids(np.array(sources), names), Ids(np.array(targets), names), np.array(weights))
    return graph, {"release": release, "products": products, "kept": len(kept)}


def _cached(path: Path, md5: str, require_title: bool) -> tuple[Graph, dict[str, Any]]:
    code = [file_digest(Path(__file__).parent / name) for name in ("amazon_metadata.py", "../graph.py", "../ids.py")]
    cache = data_cache() / "graphs" / f"{digest(md5, require_title, code)[:32]}.npz"
    with suppress(ValueError, KeyError, *DAMAGE), np.load(cache) as stored:
        facts = json.loads(stored["facts"].tobytes())
        node_ids = np.array(facts.pop("node_ids"), dtype=object)
        return Graph(stored["sources"], stored["targets"], stored["weights"], node_ids), facts
    graph, facts = parse_metadata(path, require_title)
    text = np.frombuffer(json.dumps(facts | {"node_ids": graph.node_ids.tolist()}).encode(), np.uint8)
    try:
        with replacing(cache) as scratch:
            np.savez(scratch, sources=graph.sources, targets=graph.targets, weights=graph.weights, facts=text)
    except OSError as error:
        warn(f"The parsed graph could not be cached: {error}")
    return graph, facts


class AmazonMetadata(DataSource):
    category: str
    path: str | None = None
    require_title: bool = True

    def published(self) -> list[Published]:
        return [] if self.path else [amazon_file(self.category, "meta_{}.json.gz")]

    def load_graph(self) -> tuple[Graph, Provenance]:
        published = next(iter(self.published()), None)
        path = fetch_category(published, self.category) if published else self.locate()
        graph, provenance = _read(self, path, published)
        provenance.tell(self.title)
        return graph, provenance


def _read(spec: AmazonMetadata, path: Path, published: Published | None) -> tuple[Graph, Provenance]:
    md5 = file_digest(path, "md5")
    graph, facts = _cached(path, md5, spec.require_title)
    release, products = facts["release"], facts["products"]
    say(f"{path.name} is the {release} release: {facts['kept']:,} of {products:,} products are kept.")
    expected = PRODUCTS.get(category_name(spec.category), products)
    difference = None
    if published and release != "2014":
        difference = f"this {path.name} is the {release} release, and the paper used that of 2014"
    elif published and path.suffix == ".gz" and published.md5:
        difference = None if md5 == published.md5 else f"this {path.name} lacks the publisher's checksum"
    elif published and products != expected:
        difference = f"this {path.name} has {products:,} products, and the publisher's has {expected:,}"
    return graph, Provenance(str(path), difference, release=release)
