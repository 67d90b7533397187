"""Each metric's name, family, direction, range and formula. Reading it imports nothing heavy."""

import math
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import yaml


def _number_or(text: str, default: float) -> float:
    text = text.strip()
    return float(text) if re.fullmatch(r"-?[\d.]+", text) else default


@dataclass(frozen=True)
class Metric:
    """One entry of `registry.yaml`.

    Attributes:
        range: of its values, in words, such as "0 to 1".
        use: when to choose it.
        undefined: what it does where its formula gives nothing.
        at: the letter for the number after the @ of its label: a cut-off k, or N days.
        needs: the parts of the evidence, or the columns of an event log, that it reads.
        of_all_lists: it describes all users' results at once, so no user has a value and models are not tested on it.
    """

    name: str
    family: str
    better: Literal["higher", "lower", "neither"]
    range: str
    formula: str
    use: str
    undefined: str
    at: Literal["k", "N", ""] = ""
    needs: tuple[str, ...] = ()
    of_all_lists: bool = False

    @property
    def bounds(self) -> tuple[float, float]:
        """The ends of its range, where they are numbers."""
        low, _, high = self.range.partition(" to ")
        return _number_or(low, -math.inf), _number_or(high, math.inf)

    @property
    def title(self) -> str:
        """Such as ndcg@k."""
        return f"{self.name}@{self.at}" if self.at else self.name


CONVENTION_SOURCES = {
    "standard": "the paper's printed formulas",
    "paper": "what the paper's tables computed",
    "recommenders": "recommenders 1.2.1",
    "lenskit": "LensKit 2026.4.0",
    "rectools": "RecTools 0.19.0",
    "trec_eval": "trec_eval 9, as in pytrec-eval-terrier 0.5.11",
}
_OTHER_NAMES = {"hr": "hit_rate", "hit": "hit_rate", "hitrate": "hit_rate", "hit_ratio": "hit_rate"}
ONLINE_FAMILY = "business"
MEASURE_FAMILY = "similarity"
OFF_POLICY_FAMILY = "off_policy"


@cache
def all_metrics() -> dict[str, Metric]:
    """Every entry, by name."""
    families = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    metrics = {}
    for family, entries in families.items():
        for name, entry in entries.items():
            needs = tuple(entry.pop("needs", ()))
            metrics[name] = Metric(name, family, needs=needs, **entry)
    return metrics


def offline_metrics() -> dict[str, Metric]:
    """Those that judge a model on held-out rows."""
    others = ONLINE_FAMILY, MEASURE_FAMILY, OFF_POLICY_FAMILY
    return {name: metric for name, metric in all_metrics().items() if metric.family not in others}


def business_metrics() -> dict[str, Metric]:
    """Those that come from an event log."""
    return {name: metric for name, metric in all_metrics().items() if metric.family == ONLINE_FAMILY}


def usual_label(spelling: str) -> str:
    """Our label for a metric as papers print it, such as hit_rate@20 for HR@20. Any other text stays as it is."""
    name, at_sign, cutoff = spelling.lower().partition("@")
    name = re.sub(r"[ -]", "_", name.strip())
    name = _OTHER_NAMES.get(name, name)
    return name + at_sign + cutoff.strip() if name in all_metrics() else spelling


def lookup(label: str) -> Metric | None:
    """The entry for a label like `ndcg@10`, or None for a user's own metric."""
    return all_metrics().get(label.partition("@")[0])
