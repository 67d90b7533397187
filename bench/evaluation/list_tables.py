"""An evaluation's lists with their ids, for people and other tools."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bench.data.interactions import Interactions
from bench.metrics.outputs import NO_ITEM, Outputs

_SAMPLE_USERS = 20
_SAMPLE_DEPTH = 10


def list_rows(outputs: Outputs, lists: np.ndarray, test: Interactions) -> dict[str, Any]:
    """The lists with their ids, one row a slot, as `evaluate` reads them."""
    users, slots = np.nonzero(lists != NO_ITEM)
    columns = {
        "user": pa.array(test.user_ids).take(users),
        "item": pa.array(test.item_ids).take(lists[users, slots]),
        "rank": (slots + 1).astype(np.int32),
    }
    if outputs.list_scores is not None:
        columns["score"] = outputs.list_scores[users, slots]
    return columns


def sample_lists(lists: np.ndarray, hits: np.ndarray, test: Interactions) -> bytes:
    """The first users' lists with titles, in the layout that MLflow's UI shows as a table."""
    shown_users = np.flatnonzero(lists[:, 0] != NO_ITEM)[:_SAMPLE_USERS]
    rows, slots = np.nonzero(lists[shown_users, :_SAMPLE_DEPTH] != NO_ITEM)
    users = shown_users[rows]
    items = lists[users, slots]
    table = pd.DataFrame({"user": test.user_ids[users], "rank": slots + 1, "item": test.item_ids[items]})
    if test.item_features is not None and "title" in test.item_features:
        table["title"] = test.item_features["title"].to_numpy()[items]
    table["hit"] = np.where(hits[users, slots], "yes", "no")
    return table.to_json(orient="split", index=False).encode()
