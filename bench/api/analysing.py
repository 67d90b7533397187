"""The commands that read what is given or stored. Each raises InputError for bad input."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from bench.api.calling import DEFAULT, Cutoffs, Data, File, Metrics, ModelChoice, settings_for
from bench.api.tidy import leaves_no_trace
from bench.commands import abtest as abtest_command
from bench.commands import check as check_command
from bench.commands import evaluate as evaluate_command
from bench.commands import offpolicy as offpolicy_command
from bench.commands import report as report_command
from bench.commands import runs as runs_command
from bench.commands.abtest import ABResult
from bench.commands.check import Checked
from bench.commands.evaluate import EvaluateResult
from bench.commands.offpolicy import OffPolicyResult
from bench.report.result import or_raise
from bench.report.writing import Report


@leaves_no_trace
def evaluate(
    *overrides: str,
    truth: Data = DEFAULT,
    recommendations: Data | Mapping[str, Data] = DEFAULT,
    predictions: Data | Mapping[str, Data] = DEFAULT,
    train: Data = DEFAULT,
    catalog: Data = DEFAULT,
    metrics: Metrics = DEFAULT,
    k: Cutoffs = DEFAULT,
    convention: str | Sequence[str] = DEFAULT,
    relevance_threshold: float | None = DEFAULT,
    row_order: bool = DEFAULT,
    workspace: File = DEFAULT,
    config_dir: File | Sequence[File] = DEFAULT,
    **options: Any,
) -> EvaluateResult:
    """Score given output: `evaluate(truth=test, recommendations=lists, k=10).metrics`.

    Args:
        overrides: as on the command line, such as "split.seed=7".
        truth: the held-out rows.
        recommendations: the lists, or several by label.
        predictions: the predicted ratings, or several by label.
        train: the training rows, which coverage and novelty need.
        catalog: every item, with its categories.
        metrics: a suite, metrics' names, or functions of your own.
        k: the length of a list, or several.
        convention: whose definitions of the metrics to use; several are set side by side.
        relevance_threshold: the lowest rating that is relevant.
        row_order: take the order of the lists' rows as the rank.
        workspace: the folder of the MLflow store and the report.
        config_dir: folders of your own configs.
        options: any other key of the command.

    Returns:
        The means in `metrics` and each user's values in `per_user`, of the first file under the first convention.
        `conventions` sets several conventions side by side, and `comparison` several files.
    """
    return or_raise(evaluate_command.execute(settings_for("evaluate", locals())))


@leaves_no_trace
def abtest(
    *overrides: str,
    path: Data = DEFAULT,
    outcomes: str | Sequence[str] = DEFAULT,
    variant: str = DEFAULT,
    user: str = DEFAULT,
    control: str = DEFAULT,
    assignments: Data = DEFAULT,
    change_date: str = DEFAULT,
    alpha: float = DEFAULT,
    workspace: File = DEFAULT,
    config_dir: File | Sequence[File] = DEFAULT,
    **options: Any,
) -> ABResult:
    """Analyse an event log: `abtest(path=frame, variant="arm", outcomes=["ctr", "retention@7"]).lifts`.

    Args:
        overrides: as on the command line, such as "split.seed=7".
        path: the event log.
        outcomes: columns or business metrics.
        variant: the variant's column.
        user: the user's column.
        control: the variant that the others are set against.
        assignments: rows of user and variant, which add the users without events.
        change_date: compare before and after this date.
        alpha: intervals cover 1 - alpha.
        workspace: the folder of the MLflow store and the report.
        config_dir: folders of your own configs.
        options: any other key of the command.

    Returns:
        Each outcome's mean in each variant in `means`, and the tests against the control in `lifts`.
    """
    return abtest_command.execute(settings_for("abtest", locals()))


@leaves_no_trace
def offpolicy(
    *overrides: str,
    log: Data = DEFAULT,
    policy: Data | Mapping[str, Data] = DEFAULT,
    estimators: Sequence[str] = DEFAULT,
    features: Sequence[str] = DEFAULT,
    reward: str = DEFAULT,
    unsupported: Literal["refuse", "bound"] = DEFAULT,
    alpha: float = DEFAULT,
    seed: int = DEFAULT,
    workspace: File = DEFAULT,
    config_dir: File | Sequence[File] = DEFAULT,
    **options: Any,
) -> OffPolicyResult:
    """Estimate what policies would earn: `offpolicy(log=impressions, policy=probabilities).estimates`.

    Args:
        overrides: as on the command line, such as "position=slot".
        log: a row for each impression, with its item, reward and propensity.
        policy: a table of probabilities or of lists, or several by label.
        estimators: any of ips, snips, dm and dr.
        features: the log's columns that the reward model may use.
        reward: the reward's column.
        unsupported: what becomes of a policy that shows what the log never did.
        alpha: intervals cover 1 - alpha.
        seed: the reward model's seed.
        workspace: the folder of the MLflow store and the report.
        config_dir: folders of your own configs.
        options: any other key of the command.

    Returns:
        Values and intervals in `estimates`, paired tests in `tests`, and the weights' sizes in `diagnostics`.
    """
    return offpolicy_command.execute(settings_for("offpolicy", locals()))


@leaves_no_trace
def check_algorithm(
    algorithm: ModelChoice,
    *overrides: str,
    config_dir: File | Sequence[File] = DEFAULT,
    **options: Any,
) -> Checked:
    """Raise RunError unless a class, or `file.py:Class`, passes the contract suite. Nothing is stored.

    Args:
        algorithm: a name, `file.py:Class`, a class, or a mapping of `name` and settings.
        overrides: as on the command line, such as "split.seed=7".
        config_dir: folders of your own configs.
        options: any other key of the command.

    Returns:
        The checks that it passed, in `checks`.
    """
    return or_raise(check_command.execute(settings_for("check", locals())))


@leaves_no_trace
def write_report(
    *overrides: str,
    export: Sequence[str] = DEFAULT,
    table: Mapping[str, Any] = DEFAULT,
    workspace: File = DEFAULT,
    config_dir: File | Sequence[File] = DEFAULT,
    **options: Any,
) -> Report:
    """Write report.html into the workspace: `write_report(export=["latex", "pdf"]).path`.

    Args:
        overrides: as on the command line, such as "split.seed=7".
        export: any of latex, svg and pdf.
        table: how each comparison's LaTeX table is set: `metrics`, `digits`, `label`, `deviation`, `improvement`
            and `model`.
        workspace: the folder of the MLflow store and the report.
        config_dir: folders of your own configs.
        options: any other key of the command.

    Returns:
        The page's `path`, and the exported files in `exports`.
    """
    return report_command.execute(settings_for("report", locals()))


@leaves_no_trace
def runs(
    *overrides: str,
    kind: str | Sequence[str] = DEFAULT,
    status: str | Sequence[str] = DEFAULT,
    dataset: str | Sequence[str] = DEFAULT,
    algorithm: str | Sequence[str] = DEFAULT,
    before: str = DEFAULT,
    after: str = DEFAULT,
    metrics: str | Sequence[str] = DEFAULT,
    delete: bool = DEFAULT,
    confirm: bool = DEFAULT,
    workspace: File = DEFAULT,
    **options: Any,
) -> pd.DataFrame:
    """A workspace's runs, one row each: `runs(algorithm="ease", metrics=["ndcg@10"])`.

    Args:
        overrides: as on the command line, such as "split.seed=7".
        kind: fit, evaluation, comparison, study, abtest, offpolicy, lists or reproduction.
        status: finished, failed, killed or running.
        dataset: only runs on these; * stands for any text.
        algorithm: only runs of these.
        before: only runs started before this date.
        after: only runs started from this date on.
        metrics: the metrics to show.
        delete: return the runs that deleting these would remove.
        confirm: with `delete`, remove them.
        workspace: the folder of the MLflow store and the report.
        options: any other key of the command.

    Returns:
        A row for each run that matches. With `delete`, a row for each run that deleting those removes.
    """
    return runs_command.execute(settings_for("runs", locals())).frame
