"""Negatives from a file: rows of user and item, or the layout of NCF."""

import re

import numpy as np
import pandas as pd
from scipy import sparse

from bench.data.ids import Ids, as_text
from bench.data.sources.source import RatingsSource
from bench.data.specs import OptionalSource
from bench.data.spelling import check_spelling
from bench.data.tabular.columns import ITEM, USER
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.text import existing_file, read_lines
from bench.protocols.candidates.choice import Candidates
from bench.protocols.candidates.uniform import MAX_COUNT, Uniform
from bench.protocols.split import Split, pair_mask
from bench.support.errors import InputError
from bench.support.messages import say, warn

_NCF_LINE = re.compile(r"\(\s*([^,()]+?)\s*,[^()]+\)(.*)")


def _from_ncf_layout(file: Source) -> Source:
    """Lines of (user,item) and then the negatives become a table. Any other file is left as it is."""
    if not isinstance(file, str) or not file.removesuffix(".gz").lower().endswith(("negative", ".txt", ".tsv")):
        return file
    path = existing_file(file)
    _, first_line = next(iter(read_lines(path)), (0, ""))
    if not _NCF_LINE.match(first_line):
        return file
    rows = []
    for number, line in read_lines(path):
        match = _NCF_LINE.fullmatch(line.strip())
        if not match:
            raise InputError(f"{path}, line {number}: it should start with (user,item), as the first line does.")
        user, negatives = match.groups()
        rows += [(user, item) for item in negatives.split()]
    return pd.DataFrame(rows, columns=["user", "item"])


def _indices(listed: Ids, kind: str, known_ids: np.ndarray, source: RatingsSource) -> np.ndarray:
    """Each listed user or item as an index into the data's ids, or -1."""
    check_spelling(kind, {"candidates.path": listed.names, source.title: known_ids}, source.ids, "dataset.ids")
    return pd.Index(known_ids).get_indexer(as_text(listed.names))[listed.codes]


class FromFile(Candidates):
    """Without `path`, the file is the one that the data set's publisher made."""

    path: OptionalSource = None

    def negatives(self, split: Split, source: RatingsSource) -> sparse.csr_matrix:
        file = str(source.negatives_file()) if self.path is None else self.path
        table = read_table(_from_ncf_layout(file), {"user": USER.needed(), "item": ITEM.needed()}, source.side_format)
        users = _indices(table.ids("user"), "user", split.test.user_ids, source)
        items = _indices(table.ids("item"), "item", split.test.item_ids, source)
        usable = (users >= 0) & (items >= 0) & split.recommendable[items]
        listed = sparse.csr_matrix(
            (np.ones(usable.sum(), dtype=bool), (users[usable], items[usable])), split.test.shape
        )

        tested = split.test.user_counts > 0
        unlisted_ids = split.test.user_ids[tested & (listed.getnnz(axis=1) == 0)]
        if len(unlisted_ids):
            raise InputError(
                f"{len(unlisted_ids):,} test users, such as {unlisted_ids[0]!r}, have no candidate in "
                "candidates.path, so their held-out items would have no rival. Was it made for another split?"
            )
        unusable_count = int((~usable).sum())
        if unusable_count:
            say(f"{unusable_count:,} listed candidates are left out, as their user or item has no training row.")
        seen_count = listed.multiply(split.seen).nnz
        if seen_count:
            warn(f"{seen_count:,} listed candidates are items that their user has seen, and are left out.")

        # Between sparse masks, a > b is "a and not b".
        negatives = (listed > split.seen + pair_mask(split.test)).multiply(tested[:, None]).tocsr()
        negatives.eliminate_zeros()
        return negatives.sorted_indices()

    def for_validation(self, test_negatives: sparse.csr_matrix | None) -> Candidates:
        """The file's own would tell tuning which items are not in the test part, so as many are drawn."""
        assert test_negatives is not None
        return Uniform(count=int(test_negatives.getnnz(axis=1).max().clip(1, MAX_COUNT)))

    def describe(self) -> str:
        return "sampled negatives from a file"
