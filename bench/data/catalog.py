"""Reading a table of items: their titles, genres and any other features."""

import pandas as pd

from bench.data.ids import as_text
from bench.data.specs import FileFormat
from bench.data.tabular.columns import ITEM, Column, normalized_heading
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import Table
from bench.support.messages import say

_ROLES = {
    "item": ITEM.needed(),
    "title": Column(("title",), ("name",), last_resorts=("movie_title", "book_title", "prod_name")),
    "genres": Column(("genres", "genre"), ("categories", "category", "tags"), last_resorts=("class",)),
}


def read_catalog(source: Source, format: FileFormat | None = None, every_column: bool = False) -> pd.DataFrame:
    """`title` and `genres` (joined by |), indexed by item id. An item's rows pool their genres.

    Args:
        every_column: keep the file's other columns too, as features.
    """
    table = read_table(source, _ROLES, format)
    items = table.ids("item")
    columns: dict[str, object] = {
        "title": table.text("title").to_pylist() if "title" in table else "",
        "genres": _genres(table) if "genres" in table else "",
    }
    if every_column:
        others = table.by_heading(table.unused)
        for heading in others.columns:
            name = heading.partition(":")[0]  # RecBole writes the type after a colon
            columns[name] = others.features(heading)
    catalog = pd.DataFrame(columns, index=as_text(items.names)[items.codes])
    if catalog.index.has_duplicates:
        return catalog.groupby(level=0).agg(dict.fromkeys(columns, "first") | {"genres": "|".join})
    return catalog


def _genres(table: Table) -> list[str]:
    """Each row's genres, joined by |."""
    if table.is_nested("genres"):
        return ["|".join(map(str, names or ())) for names in table.columns["genres"].to_pylist()]
    cells, heading = table.text("genres").to_pylist(), table.headings["genres"]
    all_text = "".join(cells)
    if normalized_heading(heading) == "categories" and "|" not in all_text and ", " in all_text:
        say(f"{table.origin}: commas are taken to separate the categories. To overrule that, call the column genres.")
        return [cell.replace(", ", "|") for cell in cells]
    if heading.endswith(":token_seq"):  # RecBole's type for a list, which spaces separate
        return ["|".join(cell.split()) for cell in cells]
    return cells
