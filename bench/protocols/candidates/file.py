"""Negatives from a file: rows of user and item, or the layout of NCF."""

import re
from itertools import islice

import pandas as pd
from scipy import sparse

from bench.data.ids import as_text
from bench.data.sources.source import RatingsSource
from bench.data.specs import OptionalSource
from bench.data.spelling import check_spelling
from bench.data.tabular.columns import ITEM, USER
from bench.data.tabular.reading import Source, read_table
from bench.data.tabular.text import existing_file, read_lines
from bench.protocols.candidates.choice import Candidates
from bench.protocols.candidates.uniform import MAX_COUNT, Uniform
from bench.protocols.split import Split, pattern
from bench.support.errors import InputError
from bench.support.messages import say, warn

_NCF_LINE = re.compile(r"\(\s*([^,()]+?)\s*,[^()]+\)(.*)")


def _from_ncf_layout(source: Source) -> Source:
    """Lines of (user,item) and then the negatives become a table. Any other source is left as it is."""
    if not isinstance(source, str) or not source.removesuffix(".gz").lower().endswith(("negative", ".txt", ".tsv")):
        return source
    path, rows = existing_file(source), []
    if not any(_NCF_LINE.match(line) for _, line in islice(read_lines(path), 1)):
        return source
    for number, line in read_lines(path):
        if not (found := _NCF_LINE.fullmatch(line.strip())):
            raise InputError(f"{path}, line {number}: it should start with (user,item), as the first line does.")
        rows += [(found[1], item) for item in found[2].split()]
    return pd.DataFrame(rows, columns=["user", "item"])


class FromFile(Candidates):
    path: OptionalSource = None

    def negatives(self, split: Split, dataset: RatingsSource) -> sparse.csr_matrix:
        source = _from_ncf_layout(str(dataset.negatives_file()) if self.path is None else self.path)
        table = read_table(source, {"user": USER.needed(), "item": ITEM.needed()}, dataset.side_format)
        indices = []
        for kind, known in (("user", split.test.user_ids), ("item", split.test.item_ids)):
            ids = table.ids(kind)
            check_spelling(kind, {"candidates.path": ids.names, dataset.title: known}, dataset.ids, "dataset.ids")
            indices.append(pd.Index(known).get_indexer(as_text(ids.names))[ids.codes])
        users, items = indices
        usable = (users >= 0) & (items >= 0) & (split.train.item_counts[items] > 0)
        listed = sparse.csr_matrix((usable[usable], (users[usable], items[usable])), split.test.shape)
        tested = split.test.user_counts > 0
        if (without := tested & (listed.getnnz(axis=1) == 0)).any():
            raise InputError(
                f"{without.sum():,} test users, such as {split.test.user_ids[without][0]!r}, have no candidate in "
                "candidates.path, so their held-out items would have no rival. Was it made for another split?"
            )
        if unknown := int((~usable).sum()):
            say(f"{unknown:,} listed candidates are left out, as their user or item has no training row.")
        if seen := listed.multiply(split.seen).nnz:
            warn(f"{seen:,} listed candidates are items that their user has seen, and are left out.")
        negatives = (listed > split.seen + pattern(split.test)).multiply(tested[:, None]).tocsr()
        negatives.eliminate_zeros()
        return negatives.sorted_indices()

    def for_validation(self, test_negatives: sparse.csr_matrix | None) -> Candidates:
        """The file's own would tell tuning which items are not in the test part, so as many are drawn."""
        assert test_negatives is not None
        return Uniform(count=int(test_negatives.getnnz(axis=1).max().clip(1, MAX_COUNT)))

    def describe(self) -> str:
        return "sampled negatives from a file"
