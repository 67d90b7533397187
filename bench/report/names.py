"""Metrics and models as a reader would have them printed."""

from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

from bench.support.labels import short_label

_WORDS = {"ndcg": "nDCG", "hit rate": "HR", "r2": "R2"}
_ACRONYMS = ("map", "mrr", "arhr", "rmse", "mae", "mse", "mape", "auc", "mcc", "ndpm")


def _printed_word(word: str) -> str:
    return word.upper() if word in _ACRONYMS else _WORDS.get(word, word)


def printed_name(label: str) -> str:
    """A metric's label as papers print it: nDCG@10 for ndcg@10, and Catalog coverage for catalog_coverage."""
    name, at, cutoff = label.partition("@")
    words = _WORDS.get(name.replace("_", " ")) or " ".join(map(_printed_word, name.split("_")))
    if not words.startswith("nDCG"):
        words = words[:1].upper() + words[1:]
    return words + at + cutoff


def _forms(label: str) -> tuple[str, str, str]:
    """From the shortest to the longest."""
    if short_label(label) == label:
        return label, label, label
    return short_label(label), PurePath(label).name, label


def shown_names(labels: Iterable[str]) -> dict[str, str]:
    """Each label at its shortest that no other shares: a plug-in's class, its file and class, or its whole path."""
    forms_by_label = {label: _forms(label) for label in labels}
    uses = Counter((length, form) for forms in forms_by_label.values() for length, form in enumerate(forms))
    names = {}
    for label, forms in forms_by_label.items():
        names[label] = next(form for length, form in enumerate(forms) if uses[length, form] == 1)
    return names
