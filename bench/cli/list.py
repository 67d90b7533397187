"""What can be named in a command. It reads only configs and the registry, and so answers at once."""

import json
from dataclasses import asdict
from pathlib import Path
from textwrap import fill

from bench.cli.invocation import Invocation
from bench.errors import unknown
from bench.locations import CONF, config_names
from bench.metrics.registry import CONVENTION_SOURCES, all_metrics

_GROUPS = {
    "datasets": "dataset",
    "splits": "split",
    "algorithms": "algorithm",
    "suites": "metrics",
    "executors": "executor",
}


def _summary(path: Path) -> str:
    first = path.read_text(encoding="utf-8").partition("\n")[0]
    return first.removeprefix("#").strip() if first.startswith("#") else ""


def main(invocation: Invocation) -> int:
    config, folders = invocation.configs[0], (CONF, *invocation.composer.folders)
    for key in config.keys() - {"format", "workspace"}:
        raise unknown("key", key, ["format"])
    if config["format"] not in ("text", "json"):
        raise unknown("format:", config["format"], ("text", "json"))
    sections = {
        title: {
            name: _summary(folder / group / f"{name}.yaml")
            for folder in folders
            for name in config_names(group, folder)
        }
        for title, group in _GROUPS.items()
    } | {"conventions": CONVENTION_SOURCES}
    if config["format"] == "json":
        print(json.dumps(sections | {"metrics": {name: asdict(own) for name, own in all_metrics().items()}}, indent=1))
        return 0
    for metric in all_metrics().values():
        direction = "" if metric.better == "neither" else f"; {metric.better} is better"
        sections.setdefault(f"{metric.family.replace('_', ' ')} metrics", {})[metric.title] = (
            f"{metric.formula} ({metric.range}{direction})"
        )
    for title, entries in sections.items():
        print(f"{title}:")
        for name, summary in entries.items():
            print(fill(summary or "-", 110, initial_indent=f"  {name:<27} ", subsequent_indent=" " * 30))
        print()
    return 0
