"""Compare algorithms on a CSV of your own. Try: python examples/own_data.py"""

from pathlib import Path

import bench

result = bench.compare(
    dataset={"path": Path(__file__).with_name("generated_ratings.csv"), "user": "Reader", "item": "Title", "core": 3},
    split="leave_last_out",
    algorithms=["popularity", "ease", "itemknn"],
    metrics=["ndcg", "hit_rate"],
)
print(result.results.pivot(index="algorithm", columns="metric", values="mean"))
