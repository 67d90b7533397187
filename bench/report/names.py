"""Metrics and models as a reader would have them printed."""

from collections.abc import Iterable
from pathlib import PurePath

from bench.plugins.model import short_label

_WORDS = {"ndcg": "nDCG", "hit rate": "HR", "r2": "R2"}
_ACRONYMS = ("map", "mrr", "arhr", "rmse", "mae", "mse", "mape", "auc", "mcc", "ndpm")


def printed_name(label: str) -> str:
    name, at, cutoff = label.partition("@")
    words = _WORDS.get(name.replace("_", " ")) or " ".join(
        _WORDS.get(word, word.upper() if word in _ACRONYMS else word) for word in name.split("_")
    )
    return (words if words.startswith("nDCG") else words[:1].upper() + words[1:]) + at + cutoff


def shown_names(labels: Iterable[str]) -> dict[str, str]:
    """Each label at its shortest that no other shares: a plug-in's class, its file and class, or its whole path."""
    forms = {own: [short_label(own), PurePath(own).name if short_label(own) != own else own, own] for own in labels}
    return {
        label: next(
            form for place, form in enumerate(own) if sum(other[place] == form for other in forms.values()) == 1
        )
        for label, own in forms.items()
    }
