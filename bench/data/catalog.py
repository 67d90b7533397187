"""A catalogue: every item, with its title and categories."""

import pandas as pd

from bench.data.ids import as_text
from bench.data.interactions import Interactions
from bench.data.specs import FileFormat
from bench.data.spelling import check_spelling
from bench.data.tabular.columns import ITEM, Column, plain
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import Table
from bench.errors import InputError
from bench.messages import say

_WANTED = {
    "item": ITEM.needed(),
    "title": Column(("title",), ("name",), last_resorts=("movie_title", "book_title", "prod_name")),
    "genres": Column(("genres", "genre"), ("categories", "category", "tags"), last_resorts=("class",)),
}


def _genres(table: Table) -> list[str]:
    if table.is_nested("genres"):
        return ["|".join(map(str, own or ())) for own in table.columns["genres"].to_pylist()]
    genres = table.text("genres").to_pylist()
    if plain(table.headings["genres"]) == "categories" and "|" not in (text := "".join(genres)) and ", " in text:
        say(f"{table.origin}: commas are taken to separate the categories. To overrule that, call the column genres.")
        return [own.replace(", ", "|") for own in genres]
    is_spaced = table.headings["genres"].endswith(":token_seq")  # RecBole's type for a list
    return ["|".join(own.split()) for own in genres] if is_spaced else genres


def _other_columns(source: Source, format: FileFormat | None, table: Table) -> dict[str, object]:
    """Numbers where the column holds them, and otherwise text."""
    names = [name for name in table.header if name and name not in table.headings.values()]
    others = read_table(source, {name: Column((name,)) for name in names} | {"": _WANTED["item"]}, format)
    return {name.partition(":")[0]: others.numbers_or_text(name) for name in names}


def read_catalog(source: Source, format: FileFormat | None = None, every_column: bool = False) -> pd.DataFrame:
    """`title` and `genres` (joined by |), indexed by item id. An item's rows pool their genres."""
    table = read_table(source, _WANTED, format)
    items = table.ids("item")
    columns: dict[str, object] = {
        "title": table.text("title").to_pylist() if "title" in table else "",
        "genres": _genres(table) if "genres" in table else "",
    }
    columns |= _other_columns(source, format, table) if every_column else {}
    catalog = pd.DataFrame(columns, index=as_text(items.names)[items.codes])
    if catalog.index.has_duplicates:
        return catalog.groupby(level=0).agg(dict.fromkeys(columns, "first") | {"genres": "|".join})
    return catalog


def with_item_features(data: Interactions, title: str, source: Source, format: FileFormat) -> Interactions:
    """The data set called `title`, with the features that the file `dataset.items` gives its items."""
    catalog = read_catalog(source, format, every_column=True)
    names = {title: data.item_ids, "dataset.items": catalog.index.to_numpy(object)}
    check_spelling("item", names, format.ids, "dataset.ids")
    if not catalog.index.isin(data.item_ids).any():
        raise InputError(f"No item of dataset.items, such as {catalog.index[0]!r}, occurs in {title}.")
    return data.with_features(catalog)
