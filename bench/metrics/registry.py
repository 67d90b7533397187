"""Each metric's name, family, direction, range and formula. Reading it imports nothing heavy."""

import math
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import yaml


@dataclass(frozen=True)
class Metric:
    name: str
    family: str
    better: Literal["higher", "lower", "neither"]
    range: str
    formula: str
    use: str
    undefined: str
    at: Literal["k", "N", ""] = ""
    needs: tuple[str, ...] = ()

    @property
    def bounds(self) -> tuple[float, float]:
        """The ends of its range, where they are numbers."""
        low, _, high = (end.strip() for end in self.range.partition(" to "))
        ends = [re.fullmatch(r"-?[\d.]+", end) for end in (low, high)]
        return float(ends[0][0]) if ends[0] else -math.inf, float(ends[1][0]) if ends[1] else math.inf

    @property
    def title(self) -> str:
        return f"{self.name}@{self.at}" if self.at else self.name


CONVENTION_SOURCES = {
    "standard": "the paper's printed formulas",
    "paper": "what the paper's tables computed",
    "recommenders": "recommenders 1.2.1",
    "lenskit": "LensKit 2026.4.0",
    "rectools": "RecTools 0.19.0",
    "trec_eval": "trec_eval 9, as in pytrec-eval-terrier 0.5.11",
}
ONLINE_FAMILY, MEASURE_FAMILY = "business", "similarity"


@cache
def all_metrics() -> dict[str, Metric]:
    families = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return {
        name: Metric(name, family, **(entry | {"needs": tuple(entry.get("needs", ()))}))
        for family, entries in families.items()
        for name, entry in entries.items()
    }


def offline_metrics() -> dict[str, Metric]:
    return {
        name: metric for name, metric in all_metrics().items() if metric.family not in (ONLINE_FAMILY, MEASURE_FAMILY)
    }


def lookup(label: str) -> Metric | None:
    """The entry for a label like `ndcg@10`, or None for a user's own metric."""
    return all_metrics().get(label.partition("@")[0])
