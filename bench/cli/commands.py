"""Every command. Its job is named and not imported, so that help is instant."""

from typing import NamedTuple


class Command(NamedTuple):
    """`job` takes a config and a composer. One that `sweeps` takes all the configs, to check them before any runs."""

    summary: str
    job: str
    sweeps: bool = False
    stores: bool = True


COMMANDS = {
    "reproduce": Command("regenerate a paper's tables, and judge each cell", "reproduce:reproduce_paper"),
    "run": Command("fit and evaluate one algorithm, or a sweep of them with -m", "run:run_sweep", sweeps=True),
    "compare": Command("compare algorithms over seeds, with intervals and tests", "compare:compare_sweep", sweeps=True),
    "tune": Command("choose an algorithm's settings on a validation part", "tune:tune_sweep", sweeps=True),
    "evaluate": Command("score another tool's lists or predictions", "evaluate:evaluate_files"),
    "similarity": Command("score the nine similarity measures on a graph", "similarity:similarity_sweep", sweeps=True),
    "abtest": Command("business metrics and A/B tests from an event log", "abtest:analyse_log"),
    "check": Command("run the contract suite on your own algorithm", "check:run_contract", stores=False),
    "report": Command("write the HTML report from MLflow", "report:build_report"),
    "runs": Command("list a workspace's runs, or delete some", "runs:list_runs"),
    "ui": Command("start MLflow's UI on this machine", "ui:serve_ui"),
    "list": Command("show the papers, data sets, splits, algorithms and metrics", "listing:list_names", stores=False),
    "data": Command("list the data sets, or fetch, describe and export one", "data:describe_data", stores=False),
}
