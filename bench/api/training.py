"""The commands that train.

Each raises InputError for bad input, before any training. With `dry_run=True`, those that take it return the lists
`download`, `missing`, `reuse` and `train` in place of their usual result.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, cast

from bench.api.calling import DEFAULT, Choice, Cutoffs, Data, File, Metrics, ModelChoice, settings_for
from bench.api.tidy import leaves_no_trace
from bench.commands import compare as compare_command
from bench.commands import recommend as recommend_command
from bench.commands import reproduce as reproduce_command
from bench.commands import run as run_command
from bench.commands import similarity as similarity_command
from bench.commands import tune as tune_command
from bench.commands.reproduce import Reproduction
from bench.commands.similarity import SimilarityResult
from bench.commands.tune import TuneResult
from bench.report.command_results import ComparisonResult as Comparison
from bench.report.command_results import RunResult
from bench.report.lists_result import RecommendResult
from bench.report.result import or_raise


@leaves_no_trace
def run(
    *overrides: str,
    dataset: Data | Choice = DEFAULT,
    algorithm: ModelChoice = DEFAULT,
    split: Choice = DEFAULT,
    candidates: Choice = DEFAULT,
    metrics: Metrics = DEFAULT,
    k: Cutoffs = DEFAULT,
    convention: str = DEFAULT,
    relevance_threshold: float | None = DEFAULT,
    relevant_events: Sequence[str] | None = DEFAULT,
    repeats: bool | None = DEFAULT,
    exclude_seen: bool | None = DEFAULT,
    ties: Literal["id", "seed"] | None = DEFAULT,
    refit: bool = DEFAULT,
    available: Data | None = DEFAULT,
    fallback: Literal["popularity", "random", "none"] = DEFAULT,
    seed: int = DEFAULT,
    keep_model: bool = False,
    force: bool = DEFAULT,
    dry_run: bool = DEFAULT,
    device: str = DEFAULT,
    threads: int | None = DEFAULT,
    executor: Choice = DEFAULT,
    workspace: File = DEFAULT,
    config_dir: File | Sequence[File] = DEFAULT,
    **options: Any,
) -> RunResult:
    """Fit and evaluate one algorithm: `run(dataset=frame, algorithm="ease", k=10).metrics`.

    Args:
        overrides: as on the command line, such as "split.seed=7".
        dataset: a name that `recsys-bench list` shows, a file, or a table in memory.
        algorithm: a name, `file.py:Class`, a class, or a mapping of `name` and settings.
        split: how rows are held out, as a name or a mapping of `name` and keys.
        candidates: what held-out items are ranked against: all, uniform, popular or file.
        metrics: a suite, metrics' names, or functions of your own.
        k: the length of a list, or several.
        convention: whose definitions of the metrics to use.
        relevance_threshold: the lowest rating that is relevant.
        relevant_events: the only events of a log that count as hits.
        repeats: True lets items come again, in lists and as hits.
        exclude_seen: False lets lists hold items that the user has had.
        ties: the order of equal scores.
        refit: train on the validation part too.
        available: a table of the only items that may be recommended.
        fallback: whose list a tested user gets if a model cannot serve them.
        seed: the model's seed.
        keep_model: train in this process, and return the fitted object as `model`.
        force: train even if a finished fit is stored.
        dry_run: return what would be downloaded, reused and trained, and do none of it.
        device: cpu or cuda.
        threads: for each fit.
        executor: local, serial or dask.
        workspace: the folder of the MLflow store and the report.
        config_dir: folders of your own configs.
        options: any other key of the command.

    Returns:
        The means in `metrics`, each user's values in `per_user`, and the lists in `recommendations`.

    Raises:
        RunError: the fit or its evaluation failed.
    """
    settings = settings_for("run", locals() | {"keep_model": DEFAULT})  # it is no key of the command
    return cast(RunResult, or_raise(run_command.execute_sweep([settings], keep_model)[0]))


@leaves_no_trace
def tune(
    *overrides: str,
    dataset: Data | Choice = DEFAULT,
    algorithm: ModelChoice = DEFAULT,
    trials: int = DEFAULT,
    objective: str | Callable[..., Any] = DEFAULT,
    prune: bool = DEFAULT,
    split: Choice = DEFAULT,
    candidates: Choice = DEFAULT,
    metrics: Metrics = DEFAULT,
    k: Cutoffs = DEFAULT,
    convention: str = DEFAULT,
    relevance_threshold: float | None = DEFAULT,
    relevant_events: Sequence[str] | None = DEFAULT,
    repeats: bool | None = DEFAULT,
    exclude_seen: bool | None = DEFAULT,
    ties: Literal["id", "seed"] | None = DEFAULT,
    refit: bool = DEFAULT,
    available: Data | None = DEFAULT,
    fallback: Literal["popularity", "random", "none"] = DEFAULT,
    seed: int = DEFAULT,
    force: bool = DEFAULT,
    dry_run: bool = DEFAULT,
    device: str = DEFAULT,
    threads: int | None = DEFAULT,
    executor: Choice = DEFAULT,
    workspace: File = DEFAULT,
    config_dir: File | Sequence[File] = DEFAULT,
    **options: Any,
) -> TuneResult:
    """Tune one algorithm: `tune(dataset=frame, algorithm="ials", trials=30).best`.

    Args:
        overrides: as on the command line, such as "split.seed=7".
        dataset: a name that `recsys-bench list` shows, a file, or a table in memory.
        algorithm: a name, `file.py:Class`, a class, or a mapping of `name` and settings.
        trials: the budget for tuning.
        objective: the metric that tuning seeks.
        prune: drop the worse trials after a fifth of their epochs.
        split: how rows are held out, as a name or a mapping of `name` and keys.
        candidates: what held-out items are ranked against: all, uniform, popular or file.
        metrics: a suite, metrics' names, or functions of your own.
        k: the length of a list, or several.
        convention: whose definitions of the metrics to use.
        relevance_threshold: the lowest rating that is relevant.
        relevant_events: the only events of a log that count as hits.
        repeats: True lets items come again, in lists and as hits.
        exclude_seen: False lets lists hold items that the user has had.
        ties: the order of equal scores.
        refit: train on the validation part too.
        available: a table of the only items that may be recommended.
        fallback: whose list a tested user gets if a model cannot serve them.
        seed: the model's seed.
        force: train even if a finished fit is stored.
        dry_run: return what would be downloaded, reused and trained, and do none of it.
        device: cpu or cuda.
        threads: for each fit.
        executor: local, serial or dask.
        workspace: the folder of the MLflow store and the report.
        config_dir: folders of your own configs.
        options: any other key of the command.

    Returns:
        The test of the best settings, as `run` returns it, with those settings in `best` and every trial in `trials`.

    Raises:
        RunError: the tuning or the final fit failed.
    """
    settings = settings_for("tune", locals())
    return cast(TuneResult, or_raise(tune_command.execute_sweep([settings])[0]))


@leaves_no_trace
def compare(
    *overrides: str,
    dataset: Data | Choice = DEFAULT,
    datasets: Sequence[Data | Choice] | None = DEFAULT,
    algorithms: Sequence[ModelChoice] = DEFAULT,
    seeds: int = DEFAULT,
    splits: int = DEFAULT,
    trials: int = DEFAULT,
    objective: str | Callable[..., Any] = DEFAULT,
    prune: bool = DEFAULT,
    reference: str | None = DEFAULT,
    require: Literal["better", "not_worse"] | None = DEFAULT,
    margin: float = DEFAULT,
    recommend: Mapping[str, Any] | None = DEFAULT,
    alpha: float = DEFAULT,
    study: File = DEFAULT,
    copy_data: bool = DEFAULT,
    split: Choice = DEFAULT,
    candidates: Choice = DEFAULT,
    metrics: Metrics = DEFAULT,
    k: Cutoffs = DEFAULT,
    convention: str = DEFAULT,
    relevance_threshold: float | None = DEFAULT,
    relevant_events: Sequence[str] | None = DEFAULT,
    repeats: bool | None = DEFAULT,
    exclude_seen: bool | None = DEFAULT,
    ties: Literal["id", "seed"] | None = DEFAULT,
    refit: bool = DEFAULT,
    available: Data | None = DEFAULT,
    fallback: Literal["popularity", "random", "none"] = DEFAULT,
    seed: int = DEFAULT,
    force: bool = DEFAULT,
    dry_run: bool = DEFAULT,
    device: str = DEFAULT,
    threads: int | None = DEFAULT,
    executor: Choice = DEFAULT,
    workspace: File = DEFAULT,
    config_dir: File | Sequence[File] = DEFAULT,
    **options: Any,
) -> Comparison:
    """Compare algorithms: `compare(dataset=frame, algorithms=["ease", MyModel], seeds=5).tests`.

    Args:
        overrides: as on the command line, such as "split.seed=7".
        dataset: a name that `recsys-bench list` shows, a file, or a table in memory.
        datasets: several of those. A mapping may bring its own `train` and `test`, `split` or `candidates`.
        algorithms: the models, each as in `run`. A mapping may add a `label`, `trials` or `settings_from`, and a list
            of values for a setting gives a model for each.
        seeds: how many model seeds, from `seed` on.
        splits: how many folds, windows or split seeds.
        trials: the budget for tuning.
        objective: the metric that tuning seeks.
        prune: drop the worse trials after a fifth of their epochs.
        reference: test every model against this one, in place of all pairs.
        require: what every other model must be shown to be, against the reference.
        margin: how far a model may trail the reference, or must beat it.
        recommend: `output`, and perhaps `row` and `users`, for final lists that are written if the comparison passes.
        alpha: intervals cover 1 - alpha.
        study: a YAML file with any of these keys.
        copy_data: put your own data files into the comparison's folder.
        split: how rows are held out, as a name or a mapping of `name` and keys.
        candidates: what held-out items are ranked against: all, uniform, popular or file.
        metrics: a suite, metrics' names, or functions of your own.
        k: the length of a list, or several.
        convention: whose definitions of the metrics to use.
        relevance_threshold: the lowest rating that is relevant.
        relevant_events: the only events of a log that count as hits.
        repeats: True lets items come again, in lists and as hits.
        exclude_seen: False lets lists hold items that the user has had.
        ties: the order of equal scores.
        refit: train on the validation part too.
        available: a table of the only items that may be recommended.
        fallback: whose list a tested user gets if a model cannot serve them.
        seed: the model's seed.
        force: train even if a finished fit is stored.
        dry_run: return what would be downloaded, reused and trained, and do none of it.
        device: cpu or cuda.
        threads: for each fit.
        executor: local, serial or dask.
        workspace: the folder of the MLflow store and the report.
        config_dir: folders of your own configs.
        options: any other key of the command.

    Returns:
        The means with their intervals in `results`, the paired tests in `tests`, and the tables' files in `folder`.

    Raises:
        RunError: a model failed, or `require` is not met. The error's `result` is the comparison.
    """
    settings = settings_for("compare", locals())
    return cast(Comparison, or_raise(compare_command.execute_sweep([settings])[0]))


@leaves_no_trace
def recommend(
    *overrides: str,
    dataset: Data | Choice = DEFAULT,
    algorithm: ModelChoice = DEFAULT,
    output: File = DEFAULT,
    k: int = DEFAULT,
    users: Data | None = DEFAULT,
    settings_from: str | None = DEFAULT,
    row: str | None = DEFAULT,
    relevant_events: Sequence[str] | None = DEFAULT,
    repeats: bool | None = DEFAULT,
    available: Data | None = DEFAULT,
    fallback: Literal["popularity", "random", "none"] = DEFAULT,
    seed: int = DEFAULT,
    device: str = DEFAULT,
    threads: int | None = DEFAULT,
    workspace: File = DEFAULT,
    config_dir: File | Sequence[File] = DEFAULT,
    **options: Any,
) -> RecommendResult:
    """Train on every row, and write each user's list: `recommend(dataset=frame, algorithm="ease", output="lists.csv")`.

    Args:
        overrides: as on the command line, such as "dataset.core=5".
        dataset: a name that `recsys-bench list` shows, a file, or a table in memory.
        algorithm: a name, `file.py:Class`, a class, or a mapping of `name` and settings.
        output: the file to write, ending in .csv or .parquet.
        k: the length of a list.
        users: a table of the users who get a list.
        settings_from: the id of a run of `tune`, `compare` or `run`, whose model and settings are taken.
        row: the label of the model, if that run is a comparison.
        relevant_events: the only events of a log that make an item seen.
        repeats: True lets lists hold items that the user has had.
        available: a table of the only items that may be recommended.
        fallback: whose list a user gets if the model cannot serve them.
        seed: the model's seed.
        device: cpu or cuda.
        threads: for the fit.
        workspace: the folder of the MLflow store and the report.
        config_dir: folders of your own configs.
        options: any other key of the command.

    Returns:
        The file's `path`, and the `counts` of its users and rows.

    Raises:
        RunError: the fit failed. An earlier file of that name is left as it was.
    """
    return recommend_command.execute(settings_for("recommend", locals()))


@leaves_no_trace
def reproduce(
    *overrides: str,
    paper: File = DEFAULT,
    tables: Sequence[int | str] = DEFAULT,
    datasets: Sequence[str] | None = DEFAULT,
    algorithms: Sequence[str] | None = DEFAULT,
    strict: bool = DEFAULT,
    force: bool = DEFAULT,
    dry_run: bool = DEFAULT,
    device: str = DEFAULT,
    threads: int | None = DEFAULT,
    executor: Choice = DEFAULT,
    workspace: File = DEFAULT,
    config_dir: File | Sequence[File] = DEFAULT,
    **options: Any,
) -> Reproduction:
    """Regenerate and judge a paper's tables: `reproduce(paper="paper.yaml").cells`.

    Args:
        overrides: as on the command line, such as "split.seed=7".
        paper: a name that `recsys-bench list` shows, or a YAML file.
        tables: only these tables.
        datasets: only these data sets.
        algorithms: only these subjects.
        strict: raise if a cell differs or was not run.
        force: train even if a finished fit is stored.
        dry_run: return what would be downloaded, reused and trained, and do none of it.
        device: cpu or cuda.
        threads: for each fit.
        executor: local, serial or dask.
        workspace: the folder of the MLflow store and the report.
        config_dir: folders of your own configs.
        options: any other key of the command.

    Returns:
        Each printed cell with our value and its verdict in `cells`. A run that failed is reported there too.
    """
    settings = settings_for("reproduce", locals())
    result = reproduce_command.execute(settings, prints_tables=False)
    if settings.command.strict:
        or_raise(result)
    return cast(Reproduction, result)


@leaves_no_trace
def similarity(
    *overrides: str,
    dataset: Data | Choice = DEFAULT,
    split: Mapping[str, Any] = DEFAULT,
    embedding: Mapping[str, Any] = DEFAULT,
    convention: str = DEFAULT,
    seed: int = DEFAULT,
    force: bool = DEFAULT,
    dry_run: bool = DEFAULT,
    threads: int | None = DEFAULT,
    executor: Choice = DEFAULT,
    workspace: File = DEFAULT,
    config_dir: File | Sequence[File] = DEFAULT,
    **options: Any,
) -> SimilarityResult:
    """Embed a graph, and score its held-out edges with the nine measures: `similarity(dataset=edges).auc`.

    Args:
        overrides: as on the command line, such as "split.seed=7".
        dataset: a name that `recsys-bench list` shows, a file, or a table in memory.
        split: `test_share` and `seed`.
        embedding: settings of the walks and the skip-gram.
        convention: whose definitions of the metrics to use.
        seed: the model's seed.
        force: train even if a finished fit is stored.
        dry_run: return what would be downloaded, reused and trained, and do none of it.
        threads: for each fit.
        executor: local, serial or dask.
        workspace: the folder of the MLflow store and the report.
        config_dir: folders of your own configs.
        options: any other key of the command.

    Returns:
        Each measure's AUC in `auc`, and the embedding's `loss`.

    Raises:
        RunError: the embedding failed.
    """
    settings = settings_for("similarity", locals())
    return cast(SimilarityResult, or_raise(similarity_command.execute_sweep([settings])[0]))
