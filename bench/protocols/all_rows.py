"""The split behind final lists: every row trains, and nothing is held out."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bench.data.ids import Ids, as_text, index_together
from bench.data.interactions import Interactions
from bench.data.sources.source import RatingsSource
from bench.data.specs import OptionalSource
from bench.protocols.availability import listed_ids, with_available
from bench.protocols.candidates.all import AllItems
from bench.protocols.listing import ListRules
from bench.protocols.protocol import PreparedSplit
from bench.protocols.repeats import refuse_half_set_repeats
from bench.protocols.split import Split
from bench.protocols.splits.given import GivenParts


@dataclass(frozen=True, eq=False)
class AllRows:
    """`users` are those who get a list, as indices of the split, whose test part is empty."""

    data: PreparedSplit
    users: np.ndarray


def _with_more_users(rows: Interactions, user_ids: np.ndarray) -> Interactions:
    (users, _), all_ids = index_together(Ids(rows.users, rows.user_ids), Ids(np.arange(0), user_ids))
    return replace(rows, users=users, user_ids=all_ids)


def all_rows(rules: ListRules, source: RatingsSource, users: OptionalSource, seed: int) -> AllRows:
    """Read the data, for lists for the users of a file or else for all that the data names.

    A user whom the filters remove still gets a list, and still without the items that they have had.
    """
    dataset = source.load_unfiltered()
    if users is None:
        wanted = as_text(dataset.users.ids)
    else:
        wanted = listed_ids(users, "user", "users", source, dataset.interactions.user_ids).to_numpy()
    splitter = GivenParts(name="all_rows", seed=seed, shuffle_train=True)  # it cuts a part for a model that stops early
    rows = splitter.with_positions(_with_more_users(dataset.interactions, wanted))
    merged = source.filters.merged(rows)
    passes = source.filters.passing(merged)
    provenance = replace(dataset.provenance, repeated_pairs=len(rows) - len(merged), filtered_rows=int((~passes).sum()))
    provenance.tell(source.title)
    split = Split(
        splitter.shuffled(merged.where(passes)),
        test=rows.take(np.arange(0)),
        filtered_out=merged.where(~passes),
        exclude_seen=rules.excludes_seen,
        tie_seed=seed,
        fallback=rules.fallback,
        duplicates=source.filters.duplicates,
    )
    if rules.repeats is None:
        refuse_half_set_repeats(split, provenance, source)
    if rules.available is not None:
        split = with_available(split, rules.available, source)
        if split.offers_only_new_items:
            split = split.with_new_items
    places = np.arange(rows.shape[0]) if users is None else pd.Index(rows.user_ids).get_indexer(wanted)
    return AllRows(PreparedSplit(source, splitter, split, provenance, AllItems(name="all")), places)
