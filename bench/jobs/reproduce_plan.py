"""Which runs the requested tables need, and their jobs."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from bench.config.composer import Composer
from bench.config.overrides import from_mapping
from bench.config.settings import OneDataset, Training, typed
from bench.data.loading import load_graph, load_ratings
from bench.data.sources import downloads as sources
from bench.data.split import split_by_rule
from bench.errors import InputError, MissingData, unknown
from bench.fitting.algorithm import resolve_algorithm
from bench.jobs.run import RunSettings
from bench.jobs.similarity import SimilaritySettings
from bench.messages import say
from bench.papers.errata import why_not_comparable
from bench.papers.published import SIMILARITY_TABLES, Run, printed_tables
from bench.running.fit_jobs import Prepared, Purpose, fit_job
from bench.running.runner import Job
from bench.spec import Names, Whole, as_list

CONVENTIONS = ("paper", "standard")
_TRY_PHOTO = " To try the experiment on a small graph, run: recsys-bench similarity dataset=amazon-photo"


class ReproduceSettings(Training):
    tables: Annotated[tuple[Whole, ...], BeforeValidator(as_list), Field(min_length=1)]
    datasets: Names | None
    algorithms: Names | None
    strict: bool


@dataclass
class TablePlan:
    """`missing` says, for each run without a job or whose job failed, why."""

    number: int
    runs: list[Run]
    jobs: dict[Job, list[Run]] = field(default_factory=dict)
    missing: dict[Run, str] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        return sum(job.task.seconds(job.data) for job in self.jobs)


def requested_tables(settings: ReproduceSettings) -> list[TablePlan]:
    tables = printed_tables()
    all_runs = [run for table in tables.values() for run in table.values]
    for kind, asked, known in (
        ("table", map(str, settings.tables), set(map(str, tables))),
        ("data set of the paper", settings.datasets or (), {dataset for dataset, _ in all_runs}),
        ("algorithm of the paper", settings.algorithms or (), {subject for _, subject in all_runs}),
    ):
        for name in asked:
            if name not in known:
                raise unknown(kind, name, known)

    def is_asked(dataset: str, subject: str) -> bool:
        return dataset in (settings.datasets or [dataset]) and subject in (settings.algorithms or [subject])

    plans = [
        TablePlan(number, [run for run in tables[number].values if is_asked(*run)])
        for number in sorted(set(settings.tables))
    ]
    if not any(plan.runs for plan in plans):
        raise InputError("No cell lies in all of these tables, datasets and algorithms.")
    return [plan for plan in plans if plan.runs]


def _announce(dataset: Any, parts: list[tuple[TablePlan, list[Run]]]) -> None:
    published = sources.published_file(dataset)
    assert published is not None
    subjects = dict.fromkeys(subject for _, runs in parts for _, subject in runs)
    models = "skip-gram" if parts[0][0].number in SIMILARITY_TABLES else ", ".join(subjects)
    if found := sources.find(published):
        say(f"{dataset.name}: will read {found}, and train what is not stored of: {models}")
    elif sources.can_download(published):
        say(f"{dataset.name}: will download {published.name} ({published.size_in_words}), and train: {models}")
    else:
        say(f"{dataset.name}: {published.name} is not on disk, and will not be downloaded")


class Planner:
    """Loads each data set once, and makes each of its splits once."""

    def __init__(self, settings: ReproduceSettings, composer: Composer) -> None:
        self.settings, self.composer, self.resources = settings, composer, settings.resources()

    def plan(self, plans: list[TablePlan]) -> None:
        by_dataset: dict[str, list[tuple[TablePlan, list[Run]]]] = defaultdict(list)
        for plan in plans:
            for name in dict.fromkeys(dataset for dataset, _ in plan.runs):
                by_dataset[name].append((plan, [run for run in plan.runs if run[0] == name]))
        specs = {
            name: typed(OneDataset, {"dataset": self.composer.group("dataset", name)}).dataset for name in by_dataset
        }
        for name, parts in by_dataset.items():
            _announce(specs[name], parts)
        for name, parts in by_dataset.items():
            is_graph = parts[0][0].number in SIMILARITY_TABLES
            try:
                loaded = load_graph(specs[name]) if is_graph else load_ratings(specs[name])
            except MissingData as missing:
                for plan, runs in parts:
                    plan.missing |= dict.fromkeys(runs, f"{missing}{_TRY_PHOTO if is_graph else ''}")
                continue
            splits: dict[Any, Prepared] = {}
            for plan, runs in parts:
                if is_graph:
                    plan.jobs[self._similarity_job(plan.number, name, loaded)] = runs
                else:
                    plan.jobs |= {self._fit_job(plan.number, run, loaded, splits): [run] for run in runs}

    def _settings(self, command: str, **options: Any) -> Any:
        model = SimilaritySettings if command == "similarity" else RunSettings
        return typed(model, self.composer.command(command, from_mapping(options)))

    def _similarity_job(self, table: int, dataset: str, loaded: Any) -> Job:
        settings = self._settings("similarity", dataset=dataset, force=self.settings.force)
        tags = {"table": table, "not_comparable": why_not_comparable(table, dataset, "", loaded[1])}
        return settings.job(loaded, CONVENTIONS, Purpose("reproduce", tags))

    def _fit_job(self, table: int, run: Run, loaded: Any, splits: dict[Any, Prepared]) -> Job:
        (dataset, subject), (data, provenance) = run, loaded
        experiment = self.composer.experiment(f"table{table}")
        entry = (experiment["algorithms"] | experiment.get("on_dataset", {}).get(dataset, {}))[subject]
        own = self._settings("run", dataset=dataset, split=experiment["split"], metrics=experiment["metrics"])
        if own.split not in splits:
            splits[own.split] = Prepared(own.dataset, own.split, split_by_rule(data, own.split), provenance)
        algorithm = resolve_algorithm(self.composer.group("algorithm", entry))
        standard = self._settings("run", metrics=[experiment["metrics"], *experiment.get("for_the_report", ())])
        judgements = [own.but(convention="paper").judgement(self.composer), standard.judgement(self.composer)]
        tags = {
            "table": table,
            "subject": subject,
            "not_comparable": why_not_comparable(table, dataset, subject, provenance),
        }
        purpose = Purpose("reproduce", tags, name=f"Table {table}: {subject} on {dataset}")
        return fit_job(splits[own.split], algorithm, own.seed, self.resources, judgements, purpose)
