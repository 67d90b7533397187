"""Runs as plain values, before and after they are stored."""

import json
from dataclasses import dataclass, field
from typing import Any


def run_page(experiment_id: str | None, run_id: str) -> str:
    return f"#/experiments/{experiment_id}/runs/{run_id}?workflowType=machine_learning"


@dataclass(frozen=True)
class RunDescription:
    """What is known of a run before it starts.

    Attributes:
        experiment: `fits`, `papers`, or the command's name.
        tags: the tag `kind` says what it is. `report/kinds.py` lists the kinds.
        dataset: its data, under the keys name, digest, source, profile and parts.
        parent: the id of the run that it is part of.
        title: what MLflow's UI calls it, if not its name.
    """

    experiment: str
    name: str
    tags: dict[str, Any] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)
    dataset: dict[str, Any] | None = None
    parent: str | None = None
    title: str | None = None


@dataclass(frozen=True)
class StoredRun:
    """A stored run, with the experiment, name and tags that it was given, whatever users have made of them since.

    Attributes:
        status: MLflow's word: RUNNING, FINISHED, FAILED or KILLED.
        values: all that MLflow calls metrics. Metrics proper have no slash; times, counts and curves have one.
        started: in seconds since 1970.
    """

    run_id: str
    experiment_id: str
    experiment: str
    name: str
    status: str
    tags: dict[str, str]
    params: dict[str, str]
    values: dict[str, float]
    artifact_uri: str
    started: float = 0.0
    is_deleted: bool = False

    @property
    def kind(self) -> str:
        """Such as fit, evaluation or comparison."""
        return self.tags.get("kind", "")

    @property
    def page(self) -> str:
        """Its address within MLflow's UI."""
        return run_page(self.experiment_id, self.run_id)

    @property
    def metrics(self) -> dict[str, float]:
        return {name: value for name, value in self.values.items() if "/" not in name}

    def section(self, prefix: str) -> dict[str, float]:
        """The values whose names start with the prefix and a slash, by the rest of their names."""
        start = f"{prefix}/"
        return {name.removeprefix(start): value for name, value in self.values.items() if name.startswith(start)}

    @property
    def used_at(self) -> float:
        """When a command last made or reused it."""
        return float(self.tags.get("used_at", self.started))

    @property
    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each artifact, by its name."""
        return dict(json.loads(self.tags.get("artifacts", "{}")))
