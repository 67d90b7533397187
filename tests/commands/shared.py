"""What the tests of several commands share."""

from pathlib import Path

import numpy as np

from tests.helpers import MOST_RATED

SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}
COUNTS = "np.tile(self.counts, (len(users), 1))"


def plug_in(score=COUNTS, more="", name="mine.py"):
    """Write MostRated with another expression for its scores and with more lines in its class, and give its name."""
    Path(name).write_text(MOST_RATED.replace(COUNTS, score) + more)
    return f"{name}:MostRated"


def products():
    """Generated products on a ring, each with five that were also bought."""
    generator = np.random.default_rng(0)
    for number in range(120):
        near = [f"B{(number + step) % 120:09d}" for step in generator.choice(np.arange(1, 9), 5, replace=False)]
        yield f"B{number:09d}", near
