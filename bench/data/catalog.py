"""Reading items' titles and genres, and the other columns of a table of features."""

import pandas as pd

from bench.data.ids import as_text
from bench.data.specs import FileFormat
from bench.data.tabular.columns import ITEM, Column, normalized_heading
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import Table
from bench.support.messages import say

ITEM_ROLES = {
    "item": ITEM.needed(),
    "title": Column(("title",), ("name",), last_resorts=("movie_title", "book_title", "prod_name")),
    "genres": Column(("genres", "genre"), ("categories", "category"), last_resorts=("tags", "class")),
}


def read_catalog(source: Source, format: FileFormat | None = None) -> pd.DataFrame:
    """`title` and `genres` (joined by |), indexed by item id. An item's rows pool their genres."""
    table = read_table(source, ITEM_ROLES, format)
    items = table.ids("item")
    catalog = pd.DataFrame(titles_and_genres(table), index=as_text(items.names)[items.codes])
    if catalog.index.has_duplicates:
        return catalog.groupby(level=0).agg({"title": "first", "genres": "|".join})
    return catalog


def titles_and_genres(table: Table) -> dict[str, object]:
    """Of a table that was read with `ITEM_ROLES`. A column that it lacks is empty."""
    return {
        "title": table.text("title").to_pylist() if "title" in table else "",
        "genres": _genres(table) if "genres" in table else "",
    }


def other_columns(table: Table) -> dict[str, object]:
    """The columns that play no role, each in its own type."""
    others = table.by_heading(table.unused)
    columns: dict[str, object] = {}
    for heading in others.columns:
        name, _, recbole_type = heading.partition(":")
        if recbole_type == "token_seq":
            columns[name] = ["|".join(cell.split()) for cell in others.text(heading).to_pylist()]
        else:
            columns[name] = others.features(heading)
    return columns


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
