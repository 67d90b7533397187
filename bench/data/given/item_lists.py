"""Cells that hold several items, such as `12 9` or `[12, 9]`, become a row for each item."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bench.data.tabular.table import PYTHON_WRAPPER, Table
from bench.support.errors import InputError, excerpt
from bench.support.messages import say

_SAMPLE_ROWS = 10_000
_BRACKETED = re.compile(r"(?:array|tensor|list)\(\[(.*)\](?:,\s*\w+=.*)?\)|\[(.*)\]|\((.*)\)|\{(.*)\}", re.DOTALL)
_ENTRY = re.compile(rf"""{PYTHON_WRAPPER}|'([^']*)'|"([^"]*)"|([^\s,]+)""")
_BETWEEN_ITEMS = re.compile(r"[\s,;|]+")
# Brackets of pairs or of inner lists, NumPy's mark for a part left out, and a score.
_MORE_THAN_AN_ID = re.compile(r"[()\[\]{}]|^\.\.\.$|:$|^:|[:=]-?\d*\.\d+|^-?\d*\.\d*[1-9]")
_NOT_PLAIN = "is not a whole list of plain ids. Save the ids alone, or a row for each user and item"


def _holds_lists(column: pa.ChunkedArray) -> bool:
    return any(test(column.type) for test in (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list))


def _entries(cell: str) -> list[str] | None:
    """The ids in `3 5 8`, or in a list as Python prints it. None if the cell holds more than ids."""
    bracketed = _BRACKETED.fullmatch(cell)
    if bracketed:
        matches = _ENTRY.findall("".join(bracketed.groups("")))
        entries = ["".join(groups) for groups in matches]
        unquoted = [groups[-1] for groups in matches]
    else:
        entries = unquoted = [entry for entry in _BETWEEN_ITEMS.split(cell) if entry]
    return None if any(map(_MORE_THAN_AN_ID.search, unquoted)) else entries


def _carry_labels(items: pa.Array) -> bool:
    """Whether entries are like MIND's N7-1 and N8-0, of which only the first was clicked."""
    endings = {str(item)[-2:] for item in items[:_SAMPLE_ROWS].to_pylist()}
    return endings in ({"-0", "-1"}, {":0", ":1"})


def unfolded(table: Table, role: str = "item") -> Table:
    """A row for each entry of the lists in `role`, which becomes the item. The other columns are repeated."""
    if _holds_lists(table.columns[role]):
        lists = table.columns[role].combine_chunks()
    else:
        entries = list(map(_entries, table.text(role).to_pylist()))
        table.refuse(role, np.array([ids is None for ids in entries]), _NOT_PLAIN)
        lists = pa.array(entries, pa.large_list(pa.string()))
    rows = pc.list_parent_indices(lists).to_numpy()
    items = pc.list_flatten(lists)
    if not len(rows):
        raise InputError(f"{table.origin}: every list in {excerpt(table.headings[role])} is empty.")
    if pa.types.is_nested(items.type) or _carry_labels(items):
        raise table.fault(role, int(rows[0]), _NOT_PLAIN)
    return table.without(role).take(rows).with_column("item", items)


def _first_cells(table: Table, role: str) -> list[str]:
    column = table.columns[role][:_SAMPLE_ROWS]
    return [] if _holds_lists(column) else [str(cell).strip() for cell in column.to_pylist()]


def _cells_to_check(table: Table) -> list[str]:
    """The first items as text. A column of integers spells no list, so it is not looked at."""
    return [] if pa.types.is_integer(table.columns["item"].type) else _first_cells(table, "item")


def is_list_column(table: Table) -> bool:
    """Whether the items' cells are lists by the user's word, by their type or by their brackets."""
    if _holds_lists(table.columns["item"]):
        return True
    if table.format.item_lists is not None:
        return table.format.item_lists
    cells = [cell for cell in _cells_to_check(table) if cell]
    return bool(cells) and all(map(_BRACKETED.fullmatch, cells))


def _refuse_possible_lists(table: Table, others: Sequence[Table]) -> None:
    """`12 9` could be one id, as `Toy Story` is. It is refused if its parts look like ids, and the whole does not."""
    cells = _cells_to_check(table)
    parts_by_cell = {cell: _BETWEEN_ITEMS.split(cell) for cell in set(cells) if _BETWEEN_ITEMS.search(cell)}
    if not parts_by_cell:
        return
    users = _first_cells(table, "user")
    if len(set(users)) < len(users) and 5 * len(parts_by_cell) < len(set(cells)):
        return  # a few stray spaces, as in ISBNs
    elsewhere = {str(name) for other in others for name in other.labels("item", blanks=True).names}
    known = elsewhere | set(cells)

    def is_an_id(part: str) -> bool:
        return part in known or any(map(str.isdigit, part))

    lists = {cell for cell, parts in parts_by_cell.items() if cell not in elsewhere and all(map(is_an_id, parts))}
    if not any(map(_BETWEEN_ITEMS.search, elsewhere)):  # no id of the other files has several parts
        lists |= {cell for cell, parts in parts_by_cell.items() if elsewhere.intersection(parts)}
    if 2 * len(lists) > len(parts_by_cell):
        key = f"{table.prefix}item_lists"
        problem = f"could be several items. Add {key}=true to split such cells, or {key}=false if each is one id"
        table.refuse("item", np.array([cell in lists for cell in cells]), problem)


def one_item_a_row(tables: Sequence[Table], others: Sequence[Table] = ()) -> list[Table]:
    """Tables of interactions, with any lists in their cells unfolded.

    `others` are a model's outputs. They show what ids look like, and are checked but never unfolded.
    """
    plain_tables = []
    in_doubt = [table for table in others if table.format.item_lists is None]
    for table in tables:
        if is_list_column(table):
            say(f"{table.origin}: each cell of {excerpt(table.headings['item'])} is read as a list of items.")
            plain_tables.append(unfolded(table))
        else:
            plain_tables.append(table)
            if table.format.item_lists is None:
                in_doubt.append(table)
    for table in in_doubt:
        _refuse_possible_lists(table, [other for other in (*plain_tables, *others) if other is not table])
    return plain_tables
