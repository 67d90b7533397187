"""One module for each command: settings in, a result out.

To add a command, write `NAME.py` here and `conf/NAME.yaml`, and add it to `COMMANDS`. The module has two functions:

    settings_of(config, composer)   types the composed config. It is the last step that may compose anything.
    execute(settings)               returns a `report.result.Result`.

A command that sweeps has `execute_sweep(list of settings)` in place of `execute`, to check all before any runs.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple


class Command(NamedTuple):
    """`stores` says that it opens the workspace's store."""

    summary: str
    stores: bool = True


# A command's module is imported only when it runs, so that help is instant.
COMMANDS = {
    "reproduce": Command("regenerate a paper's tables, and judge each cell"),
    "run": Command("fit and evaluate one algorithm, or a sweep of them with -m"),
    "compare": Command("compare algorithms over seeds, with intervals and tests"),
    "tune": Command("choose an algorithm's settings on a validation part"),
    "recommend": Command("train on every row, and write each user's list"),
    "evaluate": Command("score another tool's lists or predictions"),
    "similarity": Command("score the nine similarity measures on a graph"),
    "abtest": Command("business metrics and A/B tests from an event log"),
    "offpolicy": Command("estimate what new policies would earn, from the log of an old one"),
    "check": Command("run the contract suite on your own algorithm", stores=False),
    "report": Command("write the HTML report from MLflow"),
    "runs": Command("list a workspace's runs, or delete some"),
    "ui": Command("start MLflow's UI on this machine"),
    "list": Command("show the papers, data sets, splits, algorithms and metrics", stores=False),
    "data": Command("list the data sets, or fetch, describe and export one", stores=False),
}


def module_of(command: str) -> ModuleType:
    return import_module(f"{__name__}.{command}")
