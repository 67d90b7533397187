"""A table of users or of items, as a source or a user's file gave it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from bench.data.features.encoder import Encoder
from bench.data.features.kinds import Kind, kind_of
from bench.data.features.texts import texts_of
from bench.support.digest import digest
from bench.support.errors import InputError
from bench.support.messages import say
from bench.support.source_digests import source_of

Side = Literal["user", "item"]
TextAs = Literal["tfidf", "encoder"]
_KINDS_OF_ITEMS: dict[str, Kind] = {"title": "text", "genres": "list"}


def reindexed(frame: pd.DataFrame, ids: np.ndarray | pd.Index) -> pd.DataFrame:
    """The rows of these ids. For an id without one, texts are empty and other values are missing."""
    blanks = {name: "" for name, column in frame.items() if pd.api.types.is_string_dtype(column)}
    return frame.reindex(ids).fillna(blanks)


@dataclass(frozen=True, eq=False, repr=False)
class FeatureTable:
    """It holds only the ids that were given in it. No id comes from the interactions, so it tells nothing of a split.

    Attributes:
        frame: indexed by id, with a column for each feature.
        chosen: the columns that make the vectors, each with its kind or None. None stands for all of them.
        encoder: takes the place of TF-IDF for texts.
    """

    side: Side
    frame: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(index=pd.Index([], dtype=object)))
    chosen: Mapping[str, Kind | None] | None = None
    encoder: Encoder | None = None
    _vectors_by_text: dict[TextAs, sparse.csr_matrix] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def ids(self) -> np.ndarray:
        return self.frame.index.to_numpy(object)

    def rows_of(self, ids: np.ndarray) -> pd.DataFrame | None:
        """A copy with a row for each of these ids, numbered from 0. None if the table is empty."""
        return reindexed(self.frame, ids).reset_index(drop=True) if len(self) else None

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """The kind of each column that makes the vectors. Unless it is chosen, a column without a value makes none."""
        chosen = self.chosen
        if chosen is None:
            chosen = {str(name): None for name, column in self.frame.items() if any(texts_of(column))}
        known = _KINDS_OF_ITEMS if self.side == "item" else {}
        return {name: kind or known.get(name) or kind_of(self.frame[name]) for name, kind in chosen.items()}

    @cached_property
    def _frame_digest(self) -> str:
        # An array's text is shortened, so each is digested as a list.
        whole = self.frame.map(lambda cell: cell.tolist() if isinstance(cell, np.ndarray) else cell)
        return digest(whole.to_dict("split"), self.chosen and list(self.chosen.items()))

    @property
    def digest(self) -> str | None:
        """Of all that decides its rows and vectors."""
        if not len(self):
            return None
        encoder = self.encoder.digest if self.encoder else None
        return digest(self._frame_digest, encoder, source_of("bench.data.features.vectors").digest)

    def _column_vectors(self, name: str, text: TextAs) -> sparse.csr_matrix:
        from bench.data.features.vectors import column_vectors  # scikit-learn takes a second to import

        if self.encoder and text == "encoder" and self.kinds[name] == "text":
            return sparse.csr_matrix(self.encoder.encode(texts_of(self.frame[name]), f"the {self.side}s' {name}"))
        try:
            return column_vectors(self.frame[name], self.kinds[name])
        except (ValueError, TypeError) as error:
            raise InputError(
                f"The {self.side}s' column {name} cannot be taken as {self.kinds[name]}: {error}. "
                f"Choose the columns and their kinds with dataset.{self.side}_columns."
            ) from None

    def _tell_kinds(self) -> None:
        guessed = [f"{name} as {kind}" for name, kind in self.kinds.items() if not (self.chosen or {}).get(name)]
        if guessed:
            say(
                f"The {self.side}s' vectors take {', '.join(guessed)}. "
                f"To overrule that, give dataset.{self.side}_columns={{COLUMN:KIND}}."
            )

    def prepare(self, text: TextAs | None = None) -> sparse.csr_matrix:
        """The vectors of all its rows, and a last one of zeros. Once made, they travel with the table to every fit."""
        text = text or ("encoder" if self.encoder else "tfidf")
        if not self._vectors_by_text:
            self._tell_kinds()
        if text not in self._vectors_by_text:
            no_columns = sparse.csr_matrix((len(self), 0))
            parts = [no_columns, *(self._column_vectors(name, text) for name in self.kinds)]
            vectors = sparse.hstack(parts, format="csr", dtype=np.float32)
            vectors.resize(len(self) + 1, vectors.shape[1])
            self._vectors_by_text[text] = vectors
        return self._vectors_by_text[text]

    def vectors(self, ids: np.ndarray, text: TextAs | None = None) -> sparse.csr_matrix:
        """A row of numbers for each id, with the columns' parts side by side. An id that the table lacks gets zeros.

        Scales and vocabularies come from the whole table, so an id's vector is the same in every split.

        Args:
            text: None takes the encoder if there is one.
        """
        return self.prepare(text)[self.frame.index.get_indexer(ids)]  # the index -1 finds the row of zeros

    def required_vectors(self, ids: np.ndarray) -> sparse.csr_matrix:
        """Like `vectors`, but an error where there are no features, since every score would then be the same."""
        if not self.kinds:
            raise InputError(
                f"The model reads {self.side}_vectors, and the data has no features of {self.side}s. "
                f"Give dataset.{self.side}s=FILE."
            )
        return self.vectors(ids)
