"""Check each library's convention against that library. With --record, rewrite the cases that the tests hold."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from perf.in_memory import evaluator
from perf.peers import ROOT, peer_python

# As JSON holds it: `truth` and `lists` by column, and `k`.
Case = dict[str, Any]
_ENVIRONMENTS = {"recommenders": "recommenders", "lenskit": "lenskit", "rectools": "rectools", "trec_eval": "rectools"}
_LIMIT = 1e-9
_RANDOM_CASES = 60
_RECORDED_CASES = 5
_RECORDED = ROOT / "tests" / "metrics" / "library_values.json"


def random_case(seed: int, graded: bool) -> Case:
    """Short lists, tied scores, users without a list and lists without a truth, in shuffled rows."""
    generator = np.random.default_rng(seed)
    users, items = (6, 12) if seed < _RECORDED_CASES else (40, 30)

    def rows(first: int, last: int) -> pd.DataFrame:
        pairs = [
            (user, item)
            for user in range(first, last)
            for item in generator.permutation(items)[: generator.integers(1, 10)]
        ]
        return pd.DataFrame(generator.permutation(pairs), columns=["user", "item"])

    truth, lists = rows(0, users - 1), rows(1, users)
    lists["score"] = generator.integers(4, size=len(lists)).astype(float)
    if graded:
        truth["relevance"] = generator.integers(4, size=len(truth))
    return {"truth": truth.to_dict("list"), "lists": lists.to_dict("list"), "k": (1, 3, 5, 10)[seed % 4]}


def reference_cases() -> list[Case]:
    """The authors' lists, if the folder of test data is named."""
    if "RECSYS_BENCH_TEST_DATA" not in os.environ:
        return []
    folder = Path(os.environ["RECSYS_BENCH_TEST_DATA"]) / "reference"
    truth = pd.read_csv(folder / "ml100k_test.csv")[["user", "item"]].to_dict("list")
    return [
        {"truth": truth, "lists": pd.read_csv(path).to_dict("list"), "k": 10}
        for path in sorted(folder.glob("*_top10.csv"))
    ]


def largest_gap(convention: str, case: Case, theirs: dict[str, float]) -> float:
    """Between our values and the library's. It is NaN if a value is undefined on one side alone."""
    frames = {"truth": pd.DataFrame(case["truth"]), "recommendations": pd.DataFrame(case["lists"])}
    ours = evaluator(**frames, k=case["k"], convention=convention, metrics="all")()
    assert ours.keys() == theirs.keys(), f"{convention} has {sorted(theirs)}, and we give {sorted(ours)}"
    both_undefined = {name for name in ours if math.isnan(ours[name]) and math.isnan(theirs[name])}
    gaps = {name: abs(ours[name] - theirs[name]) for name in ours.keys() - both_undefined}
    for name, gap in gaps.items():
        if gap > _LIMIT or math.isnan(gap):
            print(f"{convention}, {name}: {ours[name]} here, {theirs[name]} there")
    return float(np.max(list(gaps.values())))


def _values_of_library(convention: str, cases: list[Case]) -> list[dict[str, float]]:
    command = [peer_python(_ENVIRONMENTS[convention]), str(ROOT / "perf" / "library_values.py"), convention]
    output = subprocess.run(command, input=json.dumps(cases), stdout=subprocess.PIPE, text=True, check=True).stdout
    return json.loads(output.splitlines()[-1])


def main() -> int:
    reference = reference_cases()
    recorded_lines = []
    failed = False
    for convention in _ENVIRONMENTS:
        takes_grades = convention == "trec_eval"
        cases = [random_case(seed, graded=takes_grades and seed % 2 == 1) for seed in range(_RANDOM_CASES)] + reference
        answered = list(zip(cases, _values_of_library(convention, cases), strict=True))
        gap = np.max([largest_gap(convention, case, theirs) for case, theirs in answered])
        if gap > _LIMIT or math.isnan(gap):
            failed = True
        print(f"{convention:<13} {_RANDOM_CASES} random and {len(reference)} reference cases: largest gap {gap:.1e}")
        for case, theirs in answered[:_RECORDED_CASES]:
            recorded_lines.append(json.dumps({"convention": convention, **case, "values": theirs}))
    if "--record" in sys.argv:
        _RECORDED.write_text("[\n" + ",\n".join(recorded_lines) + "\n]\n")
    stock_sar_tests = [peer_python("recommenders"), "-m", "pytest", "-q", "tests/algorithms", "-k", "sar_recommenders"]
    return subprocess.run(stock_sar_tests, cwd=ROOT, check=False).returncode or int(failed)


if __name__ == "__main__":
    sys.exit(main())
