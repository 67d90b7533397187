"""Cells as texts, and the lists that a text file can only spell out."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

LIST_SEPARATOR = "|"
_NUMBER = r"(?>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"  # atomic, so that a long text is never tried twice
_IN_BRACKETS = re.compile(rf"\[\s*(?:{_NUMBER}(?:[,\s]+{_NUMBER})*)?\s*\]")
_SPACED_FRACTIONS = re.compile(rf"(?=.*\.){_NUMBER}(?: +{_NUMBER})+")
_LABEL = r"""(?:"[^"]*"|'[^']*')"""
_QUOTED_LABELS = re.compile(rf"\[\s*{_LABEL}(?:[,\s]+{_LABEL})*\s*\]")


def is_sequence(cell: Any) -> bool:
    return isinstance(cell, list | tuple | np.ndarray)


def folded(label: str) -> str:
    """The form that a label has in any letter case, and however its accents are stored."""
    return unicodedata.normalize("NFKC", label).casefold()


def spelled_list(cell: Any) -> Any:
    """The list that a text such as [0.5, 1], 0.5 1 or ['a', 'b'] spells. Any other cell stays as it is."""
    if not isinstance(cell, str):
        return cell
    text = cell.strip()
    if _IN_BRACKETS.fullmatch(text) or _SPACED_FRACTIONS.fullmatch(text):
        return [int(number) if number.isdigit() else float(number) for number in re.findall(_NUMBER, text)]
    if _QUOTED_LABELS.fullmatch(text):
        return [label[1:-1] for label in re.findall(_LABEL, text)]
    return cell


def texts_of(column: pd.Series) -> list[str]:
    """A list's parts are joined by spaces, and a missing value is empty."""
    texts = []
    for cell, is_missing in zip(column, column.isna(), strict=True):
        if is_sequence(cell):
            texts.append(" ".join(map(str, cell)))
        else:
            texts.append("" if is_missing else str(cell).strip())
    return texts
