"""Time us against each peer, in turns, on one input. Arguments name the contests to run."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from tabulate import tabulate

from bench.tracking.environment import environment_tags
from perf import inputs
from perf.peers import OURS, ROOT, peer_python
from perf.side import THREADS

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


@dataclass(frozen=True)
class Contest:
    """One row of the table.

    Attributes:
        work: what is timed, in words.
        environment: the one of `peers.py` that the peer runs in.
        prepare: writes the input into a folder.
        target: how many times as fast as the peer we must be.
        gap: the results must agree within this, on at least the share `agreeing` of their values.
        repeats: the timed turns of each side, after its first. With 0 the first is taken.
        is_quality: the result is one nDCG@10, which is shown, and ours may be higher by any amount.
    """

    work: str
    peer: str
    environment: str
    prepare: Callable[[Path], None]
    target: float | None
    gap: float
    agreeing: float = 1.0
    repeats: int = 9
    is_quality: bool = False


CONTESTS = {
    "ranking": Contest("Ranking metrics, 70,000 users", "RecTools", "rectools", inputs.ranking, 3, 1e-9),
    # Near ties may fall either way in float32.
    "top_ten": Contest("Top-10, 70,000 x 10,700", "implicit", OURS, inputs.top_ten, 2.5, 0, 0.9999),
    "table_7": Contest(
        "Table 7's metrics, ML-100k", "recommenders", "recommenders", inputs.table_7, 30, 1e-9, repeats=5
    ),
    # Each draws its own random split.
    "pipeline": Contest("Split, iALS, top-10, metrics, ML-1M", "RecTools", "rectools", inputs.ml_1m, 1, 0.02),
    "pipeline_process": Contest("The same, whole process", "RecTools", "rectools", inputs.ml_1m, 1.1, 0.02, repeats=3),
    "ials": Contest("iALS training, ML-1M", "implicit", OURS, inputs.ml_1m, 2, 1e-5, repeats=5),
    # RecBole's Pop undercounts a little, and LensKit's nDCG does not discount rank 2.
    "study": Contest("Three-model study, ML-1M", "RecBole", "recbole", inputs.study, 3, 0.002, repeats=2),
    "study_lenskit": Contest("The same", "LensKit", "lenskit-2025", inputs.study, None, 0.005, repeats=0),
    "tune_ease": Contest("Ten trials of ease, ML-1M", "RecBole", "recbole", inputs.study, 4, 0.001, repeats=1),
    "tune_itemknn": Contest("Ten trials of itemknn, ML-1M", "RecBole", "recbole", inputs.study, 4, 0.001, repeats=1),
    "gowalla": Contest("Ranking three models, Gowalla", "dense scores", OURS, inputs.nothing, 3, 0, repeats=2),
    "lightgcn": Contest("LightGCN step, ML-1M", "torch-geometric", OURS, inputs.ml_1m, 15, 1e-4),
    "bivae": Contest("BiVAE epoch, ML-1M", "cornac", OURS, inputs.ml_1m, 3, 1e-3, repeats=5),
    "bivae_process": Contest("BiVAE, whole run, ML-100k", "cornac", OURS, inputs.nothing, 2, 1e-3, repeats=2),
    "skip_gram": Contest(
        "Skip-gram step, 400,000 nodes", "torch SparseAdam", OURS, inputs.skip_gram, 6, 1e-3, repeats=5
    ),
    # Each side draws its own start, batches and dropout.
    "sasrec": Contest(
        "SASRec epoch, ML-1M", "RecTools", "rectools-torch", inputs.sequences, 2, 0.01, repeats=1, is_quality=True
    ),
    "multvae": Contest("Mult-VAE epoch, ML-1M", "cornac", OURS, inputs.ml_1m, 2, 0.01, repeats=2, is_quality=True),
    "slim": Contest("SLIM, ML-1M", "scikit-learn", OURS, inputs.ml_1m, 10, 1e-3, repeats=3),
    # Against a process that does no work, the target is to take at most 1.1 and 1.3 times as long.
    "run": Contest("`run` of ease, ML-100k", "importing MLflow", OURS, inputs.nothing, 1 / 1.1, math.inf, repeats=5),
    "compare_again": Contest(
        "A repeated `compare`", "importing MLflow", OURS, inputs.nothing, 1 / 1.3, math.inf, repeats=5
    ),
    "report": Contest("`report` of 500 runs", "ten of 50 runs", OURS, inputs.workspaces, 1, math.inf, repeats=1),
}


class Turn(NamedTuple):
    """What `side.serve` answers."""

    seconds: float
    result: Any
    peak_mb: float


class Side:
    """One side's process.

    Attributes:
        cold_seconds: from starting the process to its first result: imports, loading and compilation.
        turns: the first, and then the timed ones.
    """

    def __init__(self, python: str, module: str, name: str, folder: str) -> None:
        environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, str(THREADS))
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed peer has its bytecode, and a checkout needs it
        command = [python, "-W", "ignore", "-m", "perf.side", module, name, folder]
        start = time.perf_counter()
        self.process: Any = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=ROOT, env=environment
        )
        self.turns = [self._ask()]
        self.cold_seconds = time.perf_counter() - start

    def _ask(self) -> Turn:
        print(file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            sys.exit("A side of the contest failed.")
        return Turn(**json.loads(answer))

    def take_turn(self) -> None:
        time.sleep(0.3)  # the other side's threads spin for a while after their work
        self.turns.append(self._ask())

    @property
    def seconds(self) -> list[float]:
        """Of the timed turns. The longest work has only its first turn."""
        return [turn.seconds for turn in self.turns[1:] or self.turns]

    @property
    def last(self) -> Turn:
        return self.turns[-1]


def _take_turns(name: str, contest: Contest) -> tuple[Side, Side]:
    """Our side and the peer's, once both have ended."""
    python = peer_python(contest.environment)
    with tempfile.TemporaryDirectory() as folder:
        contest.prepare(Path(folder))
        ours = Side(sys.executable, "ours", name, folder)
        theirs = Side(python, "theirs", name, folder)
        for _ in range(contest.repeats):
            ours.take_turn()
            theirs.take_turn()
        ours.process.communicate()
        theirs.process.communicate()
    return ours, theirs


def _verdict(contest: Contest, ours: Side, theirs: Side, ratio: float) -> str:
    lead = np.subtract(ours.last.result, theirs.last.result)
    agrees = lead >= -contest.gap if contest.is_quality else np.abs(lead) <= contest.gap
    target = contest.target or 0
    if agrees.mean() < contest.agreeing:
        return f"{target:.2g}x: DISAGREE"
    if contest.target is None:
        return "none"
    return f"{target:.2g}x: {'MISSED' if ratio < target else 'met'}"


def hold(name: str, contest: Contest) -> list[str]:
    """Run the contest, and return its row of the table."""
    ours, theirs = _take_turns(name, contest)
    work = contest.work
    if contest.is_quality:
        work += f" (nDCG@10 {ours.last.result[0]:.3f} / {theirs.last.result[0]:.3f})"
    ratio = median(theirs.seconds) / median(ours.seconds)
    ratios_of_turns = np.divide(theirs.seconds, ours.seconds)
    return [
        work,
        contest.peer,
        f"{median(ours.seconds):.3g} / {median(theirs.seconds):.3g}",
        f"{ratio:.3g}x ({ratios_of_turns.min():.3g}-{ratios_of_turns.max():.3g})",
        f"{ours.cold_seconds:.1f} / {theirs.cold_seconds:.1f}",
        f"{ours.last.peak_mb:,.0f} / {theirs.last.peak_mb:,.0f}",
        _verdict(contest, ours, theirs, ratio),
    ]


def main() -> int:
    rows = []
    for name in sys.argv[1:] or CONTESTS:
        rows.append(hold(name, CONTESTS[name]))
        print(" | ".join(rows[-1]), file=sys.stderr)
    header = ["Work", "Peer", "Seconds, ours / peer", "Ratio (range)", "Cold start (s)", "Peak MB", "Target"]
    print(f"\n{environment_tags()['hardware']}; {THREADS} threads\n\n{tabulate(rows, header, 'github')}")
    return int(any(row[-1].endswith(("DISAGREE", "MISSED")) for row in rows))


if __name__ == "__main__":
    sys.exit(main())
