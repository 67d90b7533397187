"""Our curves and data sets as the objects that MLflow logs."""

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any

from bench.support.documents import as_json_value
from bench.tracking.run_tags import safe_key

_CONTEXTS = {"train": "training", "test": "testing"}
_MAX_DATASET_NAME = 400
_DIGEST_LENGTH = 12


def metric_points(curves: Mapping[str, Sequence[tuple[int, float]]]) -> list[Any]:
    """A `Metric` for each step and value of each curve."""
    from mlflow.entities import Metric

    now = int(time.time() * 1000)
    return [
        Metric(safe_key(name), float(value), now, step) for name, points in curves.items() for step, value in points
    ]


def dataset_inputs(dataset: Mapping[str, Any]) -> list[Any]:
    """A `DatasetInput` for a `RunDescription.dataset` as a whole, and one for each part of its split."""
    from mlflow.entities import Dataset, DatasetInput, InputTag

    source = json.dumps({"uri": dataset["source"]})

    def described(name: str, digest: str, profile: Any) -> Any:
        profile_text = json.dumps(as_json_value(profile))
        return Dataset(name[:_MAX_DATASET_NAME], digest[:_DIGEST_LENGTH], "local", source, profile=profile_text)

    inputs = [DatasetInput(described(dataset["name"], dataset["digest"], dataset["profile"]), [])]
    for part, (digest, rows) in dataset.get("parts", {}).items():
        context = InputTag("mlflow.data.context", _CONTEXTS.get(part, part))
        inputs.append(DatasetInput(described(f"{dataset['name']} ({part})", digest, {"num_rows": rows}), [context]))
    return inputs
