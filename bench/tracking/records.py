"""Runs as plain values, before and after they are stored."""

import json
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class RunDescription:
    """What is known of a run before it starts. `dataset` has the keys name, digest, source, profile and parts."""

    experiment: str
    name: str
    tags: dict[str, Any] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)
    dataset: dict[str, Any] | None = None
    parent: str | None = None


@dataclass(frozen=True)
class StoredRun:
    """A stored run, with the experiment, name and tags that it was given, whatever users have made of them since.

    In `values`, metrics proper have no slash; times, counts and curves have one.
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
    def metrics(self) -> dict[str, float]:
        return {name: value for name, value in self.values.items() if "/" not in name}

    def section(self, prefix: str) -> dict[str, float]:
        start = f"{prefix}/"
        return {name.removeprefix(start): value for name, value in self.values.items() if name.startswith(start)}

    @property
    def used_at(self) -> float:
        return float(self.tags.get("used_at", self.started))

    @property
    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each artifact, by its name."""
        return dict(json.loads(self.tags.get("artifacts", "{}")))
