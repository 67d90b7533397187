"""Time and memory on generated data of growing size. Arguments name the cases to run."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from perf import generate

_WATCHED_SECONDS = 25
_LOAD_AND_SPLIT = """
import json, sys
from bench.data.sources.ratings_file import RatingsFile
from bench.fitting.machine import Meter
from bench.protocols.splits.per_item import PerItem
meter = Meter()
with meter.phase("load"):
    ratings = RatingsFile(path=sys.argv[1]).load().interactions
with meter.phase("split"):
    PerItem(seed=42, test_share=0.25).apply(ratings)
print(json.dumps({name: value for name, value in meter.readings.items() if "time" in name}))
"""


def _peak_gb(process: subprocess.Popen[Any]) -> float:
    """Wait for the process to end, and return its peak memory."""
    return os.wait4(process.pid, 0)[2].ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def _measured(folder: Path, *arguments: str) -> tuple[dict[str, Any], str]:
    """A command's JSON, and its time and peak memory in words."""
    environment = os.environ | dict.fromkeys(("RECSYS_BENCH_DATA", "RECSYS_BENCH_CACHE"), str(folder))
    environment["RECSYS_BENCH_DOWNLOAD"] = "none"
    command = [sys.executable, "-m", "bench", *arguments, f"workspace={folder / 'workspace'}", "format=json"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        peak = _peak_gb(process)
    return json.loads(output), f"{time.perf_counter() - start:.0f} s and {peak:.1f} GB in all"


def _apart(write: Callable[[], None]) -> None:
    """Generate in a child, since a command inherits the peak memory of the process that starts it."""
    child = os.fork()
    if child == 0:
        write()
        os._exit(0)
    os.waitpid(child, 0)


def _costs(costs: dict[str, float]) -> str:
    names = [name for name in costs if name.endswith("_seconds")]
    return ", ".join(f"{name.removeprefix('time/').removesuffix('_seconds')} {costs[name]:.1f} s" for name in names)


def ratings(users: int, items: int, rows: int, folder: Path) -> str:
    path = folder / "ratings.parquet"
    _apart(lambda: generate.ratings(users, items, rows).to_parquet(path))
    output = subprocess.run([sys.executable, "-c", _LOAD_AND_SPLIT, path], capture_output=True, check=True).stdout
    phases = json.loads(output)
    result, whole = _measured(folder, "run", f"dataset={path}", "algorithm=ials")
    return f"{_costs(phases | result['costs'])}; {whole}"


def ml_10m(folder: Path) -> str:
    _apart(lambda: generate.write_ml_10m(folder))
    return _measured(folder, "reproduce", "tables=[7,8]", "datasets=[ml-10m]")[1]


def electronics(folder: Path) -> str:
    _apart(lambda: generate.write_metadata(folder))
    graph, parsing = _measured(folder, "data", "dataset=amazon-electronics")
    whole = _measured(folder, "reproduce", "tables=[5]")[1]
    costs = _measured(folder, "similarity", "dataset=amazon-electronics")[0]["costs"]
    return f"{graph['nodes']:,} nodes, {graph['edges']:,} edges. Parsing: {parsing}. Table 5: {_costs(costs)}; {whole}"


def reviews(folder: Path) -> str:
    path = folder / "reviews.parquet"
    _apart(lambda: generate.ratings(190_000, 63_000, 1_700_000, least=5).to_parquet(path))
    options = [
        "algorithms=[popularity,itemknn,rp3beta,ials]",
        "trials=4",
        "seeds=2",
        "validation_users=5000",
        "metrics=ranking",
    ]
    result, whole = _measured(folder, "compare", f"dataset={path}", *options)
    costs = [f"{model['algorithm']}: {_costs(model['costs'])}" for model in result["algorithms"]]
    return "; ".join([*costs, whole])


def reviews_memory(folder: Path) -> str:
    """Whole fits would take hours, and their memory is reached early, so each is stopped after a while."""
    path = folder / "reviews.parquet"
    peaks = []
    _apart(lambda: generate.ratings(190_000, 63_000, 1_700_000, least=5).to_parquet(path))
    for name in ("ease", "sar", "userknn", "als", "svd", "bpr", "ncf", "lightgcn", "bivae"):
        command = [sys.executable, "-m", "bench", "run", f"dataset={path}", f"algorithm={name}", f"workspace={folder}"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr is not None
            timer = threading.Timer(_WATCHED_SECONDS, process.kill)
            timer.start()
            peak = _peak_gb(process)
            timer.cancel()
            refusal = re.search(r"needs about .*? GB", process.stderr.read())
        peaks.append(f"{name} refuses, as it {refusal[0]}" if refusal else f"{name} {peak:.1f} GB")
    return "; ".join(peaks)


def events(folder: Path) -> str:
    path = folder / "events.csv"
    _apart(lambda: generate.events(10_000_000, 500_000).to_csv(path, index=False))
    result, whole = _measured(folder, "abtest", f"path={path}")
    return f"{len(result['outcomes'])} outcomes; {whole}"


def impressions(folder: Path) -> str:
    paths = folder / "impressions.csv", folder / "policy.csv"

    def write() -> None:
        for frame, path in zip(generate.impressions(10_000_000, 500_000), paths, strict=True):
            frame.to_csv(path, index=False)

    _apart(write)
    result, whole = _measured(folder, "offpolicy", f"log={paths[0]}", f"policy={paths[1]}")
    return f"{' and '.join(row['estimator'] for row in result['estimates'])}; {whole}"


def backtest(folder: Path) -> str:
    """Three windows in one command, and the same three in a command each."""
    path = folder / "shop.csv"
    _apart(lambda: generate.shop_events(10_000_000, 200_000, 20_000).to_csv(path, index=False))
    shared = [f"dataset={path}", "dataset.weights={view:1,cart:3,purchase:5}", "relevant_events=[purchase]"]
    shared.append("split=time_windows")
    together = _measured(folder, "compare", *shared, "algorithms=[ials]", "splits=3", "seeds=1")[1]
    apart = [
        _measured(folder, "run", *shared, "algorithm=ials", f"split.end={end}", "force=true")[1]
        for end in ("2025-05-01", "2025-05-31", "2025-06-30")
    ]
    return f"three windows: {together}. Each alone: {'; '.join(apart)}"


CASES: dict[str, Callable[[Path], str]] = {
    "1m": partial(ratings, 6_000, 3_700, 10**6),
    "10m": partial(ratings, 70_000, 10_700, 10**7),
    "100m": partial(ratings, 480_000, 17_800, 10**8),
    "ml-10m": ml_10m,
    "electronics": electronics,
    "reviews": reviews,
    "reviews-memory": reviews_memory,
    "events": events,
    "backtest": backtest,
    "impressions": impressions,
}

if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{case} (generated data): {CASES[case](Path(scratch))}", flush=True)
