"""Each kind of column as a matrix with a row for each cell. A missing value gives a row of zeros."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MultiLabelBinarizer, StandardScaler, maxabs_scale

from bench.data.features.kinds import Kind, are_dates
from bench.data.features.texts import LIST_SEPARATOR, folded, is_sequence, spelled_list, texts_of
from bench.data.tabular.numbers import BadValue
from bench.data.tabular.times import parse_times


def _no_columns(column: pd.Series) -> np.ndarray:
    return np.zeros((len(column), 0))


def _seconds(dates: pd.Series) -> pd.Series:
    with suppress(ValueError):  # ISO 8601 needs no guess, so a year of any century will do
        times = pd.to_datetime(dates, format="ISO8601", utc=True)
        return (times - times.min()).dt.total_seconds()
    try:
        return pd.Series(parse_times(pa.chunked_array([dates.astype(str).tolist()]), None).seconds, dates.index)
    except BadValue:
        raise ValueError("its dates fit two formats or none. Write them like 2024-01-31") from None


def _number(column: pd.Series) -> Any:
    """Scaled to a mean of 0 and a deviation of 1, so that a missing number counts as the mean."""
    column = column.astype(object).mask(column.astype(object) == "")
    if are_dates(column.dropna()):
        column = _seconds(column.dropna()).reindex(column.index)
    numbers = pd.to_numeric(column).to_numpy(np.float64, na_value=np.nan)
    if np.isnan(numbers).all():
        return _no_columns(column)
    return np.nan_to_num(StandardScaler().fit_transform(numbers[:, None]))


def _boolean(column: pd.Series) -> Any:
    return column.astype("boolean").fillna(False).to_numpy(np.float64)[:, None]


def _one_hot(labels_by_row: list[list[str]]) -> Any:
    return MultiLabelBinarizer(sparse_output=True).fit_transform(
        [list(map(folded, labels)) for labels in labels_by_row]
    )


def _category(column: pd.Series) -> Any:
    return _one_hot([[text] if text else [] for text in texts_of(column)])


def _list(column: pd.Series) -> Any:
    labels_by_row = []
    for cell, text in zip(map(spelled_list, column), texts_of(column), strict=True):
        labels = map(str, cell) if is_sequence(cell) else text.split(LIST_SEPARATOR)
        labels_by_row.append([label.strip() for label in labels if label.strip()])
    return _one_hot(labels_by_row)


def _text(column: pd.Series) -> Any:
    texts, vectorizer = texts_of(column), TfidfVectorizer()
    has_a_word = any(map(vectorizer.build_analyzer(), texts))
    return vectorizer.fit_transform(texts) if has_a_word else _no_columns(column)


def _vector(column: pd.Series) -> Any:
    column = column.astype(object).map(spelled_list)
    is_given = np.array([is_sequence(cell) and len(cell) > 0 for cell in column])
    lengths = sorted({len(cell) for cell in column[is_given]})
    if len(lengths) != 1:
        raise ValueError(f"its vectors have the lengths {lengths[:5]}" if lengths else "it holds no list of numbers")
    vectors = np.zeros((len(column), lengths[0]))
    vectors[is_given] = np.array(column[is_given].tolist(), dtype=np.float64)
    if not np.isfinite(vectors).all():
        raise ValueError("a vector holds NaN or infinity")
    return vectors


def _counts(column: pd.Series) -> Any:
    """Each word's count over that word's largest count."""
    counts = [cell if isinstance(cell, Mapping) else {} for cell in column]
    if not any(counts):
        raise ValueError("it holds no mapping from words to their counts")
    return maxabs_scale(DictVectorizer().fit_transform(counts))


_BY_KIND: dict[Kind, Callable[[pd.Series], Any]] = {
    "number": _number,
    "boolean": _boolean,
    "category": _category,
    "list": _list,
    "text": _text,
    "vector": _vector,
    "counts": _counts,
}


def column_vectors(column: pd.Series, kind: Kind) -> sparse.csr_matrix:
    """Raises ValueError or TypeError if the column does not hold that kind."""
    return sparse.csr_matrix(_BY_KIND[kind](column), dtype=np.float32)
