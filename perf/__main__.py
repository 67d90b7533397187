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
from typing import Any

import numpy as np
from tabulate import tabulate

from bench.tracking.environment import environment_tags
from perf import inputs
from perf.peers import ROOT, peer_python
from perf.side import THREADS

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


@dataclass(frozen=True)
class Contest:
    """Results must agree within `gap`, on at least the share `agreeing` of their values.

    A result that `is_quality` is one nDCG@10, which is shown, and ours may be higher by any amount.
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
    "top_ten": Contest("Top-10, 70,000 x 10,700", "implicit", "own", inputs.top_ten, 2.5, 0, 0.9999),
    "table_7": Contest(
        "Table 7's metrics, ML-100k", "recommenders", "recommenders", inputs.table_7, 30, 1e-9, repeats=5
    ),
    # Each draws its own random split.
    "pipeline": Contest("Split, iALS, top-10, metrics, ML-1M", "RecTools", "rectools", inputs.ml_1m, 1, 0.02),
    "pipeline_process": Contest("The same, whole process", "RecTools", "rectools", inputs.ml_1m, 0.8, 0.02, repeats=3),
    "lightgcn": Contest("LightGCN step, ML-1M", "torch-geometric", "own", inputs.ml_1m, 15, 1e-4),
    "bivae": Contest("BiVAE epoch, ML-1M", "cornac", "own", inputs.ml_1m, 3, 1e-3, repeats=5),
    "bivae_process": Contest("BiVAE, whole run, ML-100k", "cornac", "own", inputs.nothing, 2, 1e-3, repeats=2),
    "skip_gram": Contest(
        "Skip-gram step, 400,000 nodes", "torch SparseAdam", "own", inputs.skip_gram, 6, 1e-3, repeats=5
    ),
    # Each side draws its own start, batches and dropout.
    "sasrec": Contest(
        "SASRec epoch, ML-1M", "RecTools", "rectools-torch", inputs.sequences, 2, 0.01, repeats=1, is_quality=True
    ),
    "multvae": Contest("Mult-VAE epoch, ML-1M", "cornac", "own", inputs.ml_1m, 2, 0.01, repeats=2, is_quality=True),
    "slim": Contest("SLIM, ML-1M", "scikit-learn", "own", inputs.ml_1m, 10, 1e-3, repeats=3),
    # Against a process that does no work, the target is to take at most 1.1 and 1.3 times as long.
    "run": Contest("`run` of ease, ML-100k", "importing MLflow", "own", inputs.nothing, 1 / 1.1, math.inf, repeats=5),
    "compare_again": Contest(
        "A repeated `compare`", "importing MLflow", "own", inputs.nothing, 1 / 1.3, math.inf, repeats=5
    ),
    "tune": Contest("`tune` of ease, ML-1M", "release 0.1.0", "own", inputs.nothing, 2.5, 1e-4, repeats=0),
    "side_by_side": Contest(
        "`compare` of svd and bpr, ML-1M", "release 0.1.0", "own", inputs.nothing, 1.7, 0, repeats=0
    ),
    "reproduce": Contest(
        "`reproduce`, ML-100k and ML-1M", "release 0.1.0", "own", inputs.nothing, 1.5, 1e-9, repeats=0
    ),
    "report": Contest("`report` of 500 runs", "ten of 50 runs", "own", inputs.workspaces, 1, math.inf, repeats=1),
}


class Side:
    """`cold` is the time from starting the process to its first result: imports, loading and compilation."""

    def __init__(self, python: str, module: str, name: str, folder: str) -> None:
        environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, str(THREADS))
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed peer has its bytecode, and a checkout needs it
        start, pipe = time.perf_counter(), subprocess.PIPE
        command = [python, "-W", "ignore", "-m", "perf.side", module, name, folder]
        self.process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=ROOT, env=environment)
        self.last = self._ask()
        self.cold, self.seconds = time.perf_counter() - start, list[float]()

    def _ask(self) -> dict[str, Any]:
        print(file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline() or sys.exit("A side of the contest failed."))

    def time(self) -> None:
        time.sleep(0.3)  # the other side's threads spin for a while after their work
        self.last = self._ask()
        self.seconds.append(self.last["seconds"])


def hold(name: str, contest: Contest) -> list[str]:
    python = peer_python(contest.environment)
    with tempfile.TemporaryDirectory() as folder:
        contest.prepare(Path(folder))
        ours, theirs = sides = Side(sys.executable, "ours", name, folder), Side(python, "theirs", name, folder)
        for _ in range(contest.repeats):
            for side in sides:
                side.time()
        for side in sides:
            side.process.communicate()
            side.seconds = side.seconds or [side.last["seconds"]]  # the longest work has only its first turn
    close = np.abs(np.subtract(ours.last["result"], theirs.last["result"])) <= contest.gap
    work = contest.work
    if contest.is_quality:
        (own,), (other,) = (side.last["result"] for side in sides)
        close, work = close | (own > other), f"{work} (nDCG@10 {own:.3f} / {other:.3f})"
    ratio, of_turns = median(theirs.seconds) / median(ours.seconds), np.divide(theirs.seconds, ours.seconds)
    verdict = "DISAGREE" if close.mean() < contest.agreeing else "MISSED" if ratio < (contest.target or 0) else "met"
    return [
        work,
        contest.peer,
        " / ".join(f"{median(side.seconds):.3g}" for side in sides),
        f"{ratio:.3g}x ({of_turns.min():.3g}-{of_turns.max():.3g})",
        " / ".join(f"{side.cold:.1f}" for side in sides),
        " / ".join(f"{side.last['peak_mb']:,.0f}" for side in sides),
        "none" if contest.target is None and verdict == "met" else f"{contest.target or 0:.2g}x: {verdict}",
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
