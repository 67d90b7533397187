"""A policy from a table of probabilities or from a file of lists, on the indices of a log."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bench.data.given.files import read_given_file
from bench.data.given.lists import as_lists
from bench.data.given.rows import on_common_ids
from bench.data.ids import Ids
from bench.data.specs import FileFormat
from bench.data.spelling import check_spelling
from bench.data.tabular.columns import USER, Column, MissingColumn
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.table import Table
from bench.online.offpolicy.impressions import ACTION, POSITION, Impressions, ids_as_text, positions_of
from bench.online.offpolicy.settings import OffPolicySettings
from bench.support.errors import InputError
from bench.support.messages import say

_PROBABILITY = Column(("probability", "prob"), ("probabilities", "p", "action_dist"))
_ROUNDING = 0.00101  # three times 0.333 adds up
_DEEPEST_LIST = 10_000


class _Choices(NamedTuple):
    """A policy's rows in its own ids. `users` and `positions` are None unless it depends on them."""

    origin: str
    items: Ids
    probabilities: np.ndarray
    users: Ids | None
    positions: Ids | None


@dataclass(frozen=True, eq=False)
class Policy:
    """A context is a position of the log, together with a user if the policy depends on users.

    Attributes:
        probabilities: contexts x items. The log's items come first, and then those that only the policy shows.
        item_names: of those columns.
        context_of: each impression's context.
        position_of: each context's position.
    """

    probabilities: sparse.csr_matrix
    item_names: np.ndarray
    context_of: np.ndarray
    position_of: np.ndarray

    def of_logged_items(self, log: Impressions) -> np.ndarray:
        """For each impression, the chance that this policy would have shown the same item."""
        return np.asarray(self.probabilities[self.context_of, log.items.codes]).ravel()


def _codes(ids: Ids | None, rows: int) -> np.ndarray:
    return np.zeros(rows, np.int64) if ids is None else ids.codes.astype(np.int64)


def _from_table(table: Table) -> _Choices:
    probabilities, items = table.numbers("probability"), ids_as_text(table.ids("item"))
    table.refuse("probability", (probabilities < 0) | (probabilities > 1), "is no probability, which lies from 0 to 1")
    users = ids_as_text(table.ids("user")) if "user" in table else None
    positions = positions_of(table, "position") if "position" in table else None
    rows = pd.DataFrame({"user": _codes(users, len(table)), "position": _codes(positions, len(table))})
    whose = " and ".join(role for role in ("user", "position") if role in table)
    table.refuse(
        "item", rows.assign(item=items.codes).duplicated().to_numpy(), f"comes twice{whose and f' for its {whose}'}"
    )
    totals = pd.Series(probabilities).groupby([rows["user"], rows["position"]]).transform("sum").to_numpy()
    is_off = np.abs(totals - 1) > _ROUNDING
    if is_off.any():
        row = int(np.argmax(is_off))
        problem = f"and the other probabilities{whose and f' of its {whose}'} add up to {totals[row]:.6g}, and not to 1"
        raise table.fault("probability", row, problem)
    return _Choices(table.origin, items, probabilities, users, positions)


def _from_one_list(table: Table) -> _Choices:
    """A list for everyone: an item for each position."""
    return _from_table(table.with_column("probability", np.ones(len(table))))


def _from_lists(source: Source, format: FileFormat, settings: OffPolicySettings) -> _Choices:
    """Each user's first item is at position 1, and so on."""
    table = read_given_file("recommendations", source, format, {"user": settings.user, "item": settings.item})
    (rows,) = on_common_ids([table])
    lists = as_lists(rows, "rank_then_id", _DEEPEST_LIST).lists
    users, slots = np.nonzero(lists >= 0)
    positions = ids_as_text(Ids(slots, np.arange(1, lists.shape[1] + 1)))
    items = Ids(lists[users, slots], rows.item_ids)
    return _Choices(table.origin, items, np.ones(len(users)), Ids(users, rows.user_ids), positions)


def _first_position_only(choices: _Choices, log: Impressions) -> _Choices:
    """Lists, for a log that showed one item at a time."""
    assert choices.positions is not None
    say(f"{log.origin} has no column of positions, so only the first item of each list in {choices.origin} counts.")
    rows = choices.positions.codes == np.argmin(pd.to_numeric(choices.positions.names))
    users = None if choices.users is None else choices.users._replace(codes=choices.users.codes[rows])
    items = choices.items._replace(codes=choices.items.codes[rows])
    return _Choices(choices.origin, items, choices.probabilities[rows], users, None)


def _read_choices(source: Source, log: Impressions, settings: OffPolicySettings) -> _Choices:
    format = FileFormat(ids=settings.ids, encoding=settings.encoding, quotes=settings.quotes)
    wanted = {
        "item": ACTION.also(settings.item),
        "probability": _PROBABILITY,
        "user": USER.also(settings.user),
        "position": replace(POSITION.also(settings.position), names=(*POSITION.also(settings.position).names, "rank")),
    }
    try:
        table = read_table(source, wanted, format)
    except MissingColumn:  # lists have other layouts too, such as a cell of items for each user
        table = None
    if table is not None and "probability" in table:
        return _from_table(table)
    if table is None or "user" in table:
        lists = _from_lists(source, format, settings)
    elif "position" in table:
        lists = _from_one_list(table)
    else:
        raise InputError(f"{table.origin} needs a column 'probability' or, if it holds lists, a column 'rank'.")
    return lists if log.positions is not None else _first_position_only(lists, log)


def _in_the_policy(
    role: str, of_policy: Ids | None, of_log: Ids | None, choices: _Choices, log: Impressions
) -> np.ndarray:
    """For each impression, its user's or position's index in the policy, or -1. All 0 if the policy has no such."""
    if of_policy is None:
        return np.zeros(len(log), np.int64)
    if of_log is None:
        raise InputError(
            f"{choices.origin} depends on the {role}, and {log.origin} has no such column. Give {role}=COLUMN."
        )
    return pd.Index(of_policy.names).get_indexer(of_log.names)[of_log.codes]


def _refuse_gaps(is_gap: np.ndarray, choices: _Choices, log: Impressions) -> None:
    if not is_gap.any():
        return
    row = int(np.argmax(is_gap))
    sides = {"user": (choices.users, log.users), "position": (choices.positions, log.positions)}
    where = [f"{role} {ids.names[ids.codes[row]]!r}" for role, (own, ids) in sides.items() if own and ids]
    raise InputError(
        f"{choices.origin} does not say what to show in {is_gap.mean():.1%} of the impressions of {log.origin}, such "
        f"as for {' at '.join(where)}. A policy must cover every impression, and the positions of lists count from 1."
    )


def read_policy(source: Source, log: Impressions, settings: OffPolicySettings) -> Policy:
    """Raises InputError unless it is a policy, and one that says what to show in every impression of the log."""
    choices = _read_choices(source, log, settings)
    for role, own, logged in (("item", choices.items, log.items), ("user", choices.users, log.users)):
        if own and logged:
            check_spelling(role, {choices.origin: own.names, log.origin: logged.names}, settings.ids, "ids")
    users = _in_the_policy("user", choices.users, log.users, choices, log)
    positions = _in_the_policy("position", choices.positions, log.positions, choices, log)
    # The policy's own rows go by its user and position.
    width, count = len(choices.positions.names) if choices.positions else 1, len(choices.probabilities)
    own_rows, own_keys = pd.factorize(_codes(choices.users, count) * width + _codes(choices.positions, count))
    own_row_of = pd.Index(own_keys).get_indexer(users * width + positions)
    _refuse_gaps((users < 0) | (positions < 0) | (own_row_of < 0), choices, log)
    item_names = pd.Index(log.items.names).append(pd.Index(choices.items.names)).unique()
    columns = item_names.get_indexer(choices.items.names)[choices.items.codes]
    by_own_row = sparse.csr_matrix((choices.probabilities, (own_rows, columns)), (len(own_keys), len(item_names)))
    by_own_row.eliminate_zeros()
    context_of, contexts = pd.factorize(own_row_of * log.position_count + log.position_codes)
    own_row_of_context, position_of = np.divmod(contexts, log.position_count)
    return Policy(by_own_row[own_row_of_context], item_names.to_numpy(object), context_of, position_of)
