"""Reading `dataset.users` and `dataset.items`, and choosing the columns that make the vectors."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from bench.data.catalog import ITEM_ROLES, other_columns, titles_and_genres
from bench.data.features.encoder import Encoder
from bench.data.features.kinds import Kind
from bench.data.features.table import FeatureTable, Side
from bench.data.ids import as_text
from bench.data.specs import FileFormat
from bench.data.spelling import check_spelling
from bench.data.tabular.columns import ITEM, USER
from bench.data.tabular.reading import Source, read_table
from bench.support.errors import InputError, unknown
from bench.support.messages import say
from bench.support.spec import as_list


def _as_mapping(columns: Any) -> Any:
    """A list of names is short for a mapping that leaves their kinds open."""
    return columns if columns is None or isinstance(columns, dict) else dict.fromkeys(map(str, as_list(columns)))


ChosenColumns = Annotated[Annotated[dict[str, Kind | None], Field(min_length=1)] | None, BeforeValidator(_as_mapping)]


def read_features(source: Source, side: Side, format: FileFormat, id_column: str | None) -> pd.DataFrame:
    """The file's features, indexed by id. Items always get the columns `title` and `genres`.

    Args:
        id_column: the heading that the interactions have for these ids, if it is an unusual one.
    """
    roles = ITEM_ROLES if side == "item" else {}
    table = read_table(source, roles | {side: (ITEM if side == "item" else USER).also(id_column).needed()}, format)
    ids = table.ids(side)
    columns = titles_and_genres(table) if side == "item" else {}
    frame = pd.DataFrame(columns | other_columns(table), index=as_text(ids.names)[ids.codes])
    if frame.index.has_duplicates:
        repeated = frame.index[frame.index.duplicated()]
        raise InputError(
            f"dataset.{side}s has more than one row for {repeated.nunique():,} of its {side}s, such as "
            f"{repeated[0]!r}. Give each {side} one row, and join several values of a column with |."
        )
    return frame


def check_features(frame: pd.DataFrame, side: Side, ids: np.ndarray, title: str, format: FileFormat) -> None:
    """Refuse a table that does not go with these ids of the data set `title`."""
    key = f"dataset.{side}s"
    check_spelling(side, {title: ids, key: frame.index.to_numpy(object)}, format.ids, "dataset.ids")
    if not frame.index.isin(ids).any():
        raise InputError(f"No {side} of {key}, such as {frame.index[0]!r}, occurs in {title}.")


def tell_ids_without_features(table: FeatureTable, ids: np.ndarray, title: str) -> None:
    lacking = int((table.frame.index.get_indexer(ids) < 0).sum())
    if lacking:
        say(
            f"{title}: {lacking:,} of {len(ids):,} {table.side}s have no row in dataset.{table.side}s. "
            "They stay, with empty features."
        )


def with_choices(table: FeatureTable, columns: dict[str, Kind | None] | None, encoder: Encoder | None) -> FeatureTable:
    """The table with the user's choice of columns and of an encoder. A column that it lacks is refused."""
    key = f"dataset.{table.side}_columns"
    if columns and not len(table):
        raise InputError(f"{key} needs a table of {table.side}s. Give dataset.{table.side}s=FILE.")
    if columns is None:
        return replace(table, encoder=encoder)
    chosen = {_column_called(name, table, key): kind for name, kind in columns.items()}
    return replace(table, chosen=chosen, encoder=encoder)


def _column_called(name: str, table: FeatureTable, key: str) -> str:
    """A file's heading still finds the column that was read as `title` or `genres`."""
    if name in table.frame:
        return name
    for role in ("title", "genres"):
        if role in table.frame and ITEM_ROLES[role].places([name]):
            return role
    raise unknown(f"column in {key}:", name, list(table.frame))
