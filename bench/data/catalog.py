"""A catalogue: every item, with its title and categories."""

import pandas as pd

from bench.data.ids import as_text
from bench.data.specs import FileFormat
from bench.data.tabular.columns import ITEM, Column
from bench.data.tabular.table import Source, read_table

_WANTED = {
    "item": ITEM.needed(),
    "title": Column(("title",), ("name",)),
    "genres": Column(("genres", "genre"), ("categories", "category", "tags")),
}


def read_catalog(source: Source, format: FileFormat | None = None) -> pd.DataFrame:
    """`title` and `genres` (joined by |), indexed by item id. An item's rows pool their genres."""
    table = read_table(source, _WANTED, format)
    items = table.ids("item")
    texts = {role: table.text(role).to_pylist() if role in table else "" for role in ("title", "genres")}
    catalog = pd.DataFrame(texts, index=as_text(items.names)[items.codes])
    if catalog.index.has_duplicates:
        return catalog.groupby(level=0).agg({"title": "first", "genres": "|".join})
    return catalog
