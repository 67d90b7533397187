"""A catalogue: every item, with its title and categories."""

import pandas as pd

from bench.data.ids import as_text
from bench.data.interactions import Interactions
from bench.data.specs import FileFormat
from bench.data.spelling import check_spelling
from bench.data.tabular.columns import ITEM, Column, plain
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import Table
from bench.support.errors import InputError
from bench.support.messages import say

_WANTED = {
    "item": ITEM.needed(),
    "title": Column(("title",), ("name",), last_resorts=("movie_title", "book_title", "prod_name")),
    "genres": Column(("genres", "genre"), ("categories", "category", "tags"), last_resorts=("class",)),
}


def _genres(table: Table) -> list[str]:
    if table.is_nested("genres"):
        return ["|".join(map(str, names or ())) for names in table.columns["genres"].to_pylist()]
    genres = table.text("genres").to_pylist()
    if plain(table.headings["genres"]) == "categories" and "|" not in (text := "".join(genres)) and ", " in text:
        say(f"{table.origin}: commas are taken to separate the categories. To overrule that, call the column genres.")
        return [names.replace(", ", "|") for names in genres]
    is_spaced = table.headings["genres"].endswith(":token_seq")  # RecBole's type for a list
    return ["|".join(names.split()) for names in genres] if is_spaced else genres


def read_catalog(source: Source, format: FileFormat | None = None, every_column: bool = False) -> pd.DataFrame:
    """`title` and `genres` (joined by |), indexed by item id. An item's rows pool their genres."""
    table = read_table(source, _WANTED, format)
    items = table.ids("item")
    columns: dict[str, object] = {
        "title": table.text("title").to_pylist() if "title" in table else "",
        "genres": _genres(table) if "genres" in table else "",
    }
    if every_column:
        others = table.by_heading(table.unused)
        columns |= {name.partition(":")[0]: others.features(name) for name in others.columns}
    catalog = pd.DataFrame(columns, index=as_text(items.names)[items.codes])
    if catalog.index.has_duplicates:
        return catalog.groupby(level=0).agg(dict.fromkeys(columns, "first") | {"genres": "|".join})
    return catalog


def with_item_features(data: Interactions, title: str, source: Source, format: FileFormat) -> Interactions:
    """The data set called `title`, with the columns of the file `dataset.items` added to its items' features."""
    catalog = read_catalog(source, format, every_column=True)
    names = {title: data.item_ids, "dataset.items": catalog.index.to_numpy(object)}
    check_spelling("item", names, format.ids, "dataset.ids")
    if not catalog.index.isin(data.item_ids).any():
        raise InputError(f"No item of dataset.items, such as {catalog.index[0]!r}, occurs in {title}.")
    if data.item_features is not None:
        earlier = data.item_features.set_axis(data.item_ids)
        catalog = catalog.reindex(earlier.index.union(catalog.index, sort=False))
        for name in ("title", "genres"):
            catalog[name] = catalog[name].mask(catalog[name] == "").fillna(earlier[name]).fillna("")
        catalog = catalog.join(earlier.drop(columns=catalog.columns, errors="ignore"))
    return data.with_features(catalog)
