"""Business metrics and A/B tests from an event log."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.data.specs import FileFormat, OptionalSource, RequiredSource, source_name
from bench.data.tabular.times import parse_date
from bench.execution.recording import record_evaluation
from bench.fitting.task import RunContents
from bench.online import analysis as ab_analysis
from bench.online.business import Business
from bench.online.events import EventLog
from bench.online.groups import Grouping, as_one_group, before_and_after, by_variant
from bench.report.ab_tables import ab_text
from bench.report.drawing import as_image
from bench.report.plots import lift_plots
from bench.report.result import Result
from bench.support.documents import as_json_value, to_json
from bench.support.errors import InputError
from bench.support.messages import warn
from bench.support.spec import Names, Positive, Share
from bench.tracking.opening import open_store
from bench.tracking.records import RunDescription
from bench.tracking.settings import CommandSettings


class ABSettings(CommandSettings, FileFormat):
    path: RequiredSource
    outcomes: Names | None
    variant: str | None
    user: str | None
    control: str | None
    allocation: dict[str, Positive] | None
    assignments: OptionalSource
    change_date: str | None
    end: str | None
    columns: dict[str, str]
    long_click: Annotated[Positive, Field(le=1)]
    head_share: Share
    alpha: Share
    power: Share


@dataclass(frozen=True, repr=False)
class ABResult(Result):
    run_id: str
    _analysis: dict[str, Any]

    @property
    def means(self) -> pd.DataFrame:
        """Outcomes x variants."""
        return pd.DataFrame(
            {outcome["name"]: outcome["means"] for outcome in self._analysis["outcomes"]}, dtype=float
        ).T

    @property
    def lifts(self) -> pd.DataFrame:
        """One row for each outcome of each variant against the control."""
        return pd.DataFrame(
            [{"outcome": outcome["name"]} | lift for outcome in self._analysis["outcomes"] for lift in outcome["lifts"]]
        )

    def _document(self) -> dict[str, Any]:
        return self._analysis | {"run_id": self.run_id}

    def __str__(self) -> str:
        return f"{ab_text(self._analysis)}\nMLflow run {self.run_id}.\n"


def _grouping(log: EventLog, settings: ABSettings) -> Grouping:
    if settings.change_date is not None:
        if settings.variant or settings.assignments is not None or settings.allocation:
            raise InputError("change_date compares two periods, so it goes with no variant, assignments or allocation.")
        if not log.has("timestamp"):
            raise InputError("change_date needs a timestamp column. Name it with columns.timestamp=COLUMN.")
        return before_and_after(log, parse_date(settings.change_date, "change_date"))
    if not log.has("variant") and settings.assignments is None:
        return as_one_group(log)
    grouping = by_variant(log, settings.assignments, settings)
    if mixed := grouping.mixed_users:
        warn(f"{len(mixed):,} users are in more than one variant, and are left out: {', '.join(mixed[:5])}")
    return grouping


def _analysis(settings: ABSettings) -> dict[str, Any]:
    roles = ab_analysis.roles_needed(settings.outcomes) | ({"timestamp"} if settings.change_date else set())
    names = {"user": settings.user, "variant": settings.variant} | settings.columns
    log = EventLog.read(settings.path, settings, names, roles, settings.outcomes or ())
    grouping = _grouping(log, settings)
    end = None if settings.end is None else parse_date(settings.end, "end")
    business = Business(log, settings.long_click, settings.head_share, end)
    outcomes = ab_analysis.plan_outcomes(settings.outcomes, business, grouping.one_row_each)
    sizes = {group.name: len(group.units) for group in grouping.groups}
    control, over_time = (
        ab_analysis.choose_control(list(sizes), settings.control),
        settings.change_date is not None,
    )
    is_experiment = len(sizes) > 1 and not over_time
    if not log.has("user"):
        warn("There is no user column, so rows are taken as independent.")
    return {
        "log": PurePath(source_name(settings.path)).name,
        "unit": "user" if log.has("user") else "row",
        "control": control,
        "change_date": settings.change_date,
        "sizes": sizes,
        "sample_ratio": ab_analysis.check_sample_ratio(sizes, settings.allocation) if is_experiment else None,
        "users_in_several_variants": len(grouping.mixed_users),
        "users_without_events": grouping.users_without_events,
        "alpha": settings.alpha,
        "power": settings.power,
        "outcomes": ab_analysis.analyse_outcomes(
            outcomes, grouping, control, settings.alpha, settings.power, over_time
        ),
    }


def _stored(analysis: dict[str, Any]) -> RunContents:
    values = {"sample_ratio_p": (analysis["sample_ratio"] or {}).get("p")}
    for outcome in analysis["outcomes"]:
        values |= {f"{outcome['name']}/mean/{variant}": mean for variant, mean in outcome["means"].items()}
        for lift in outcome["lifts"]:
            values |= {
                f"{outcome['name']}/{name}/{lift['variant']}": lift[name] for name in ("difference", "p", "p_adjusted")
            }
    artifacts = {"abtest.json": to_json(analysis), "abtest.md": ab_text(analysis).encode()}
    artifacts |= {f"{plot.name}.png": as_image(plot, "png") for plot in lift_plots(analysis)}
    return RunContents({name: value for name, value in values.items() if value is not None}, artifacts=artifacts)


def settings_of(config: Config, composer: Composer) -> ABSettings:
    return composer.settings(ABSettings, config)


def execute(settings: ABSettings) -> ABResult:
    analysis = as_json_value(_analysis(settings))
    description = RunDescription(
        "abtest",
        f"abtest of {analysis['log']}" + (f", before and after {settings.change_date}" if settings.change_date else ""),
        {"kind": "abtest", "dataset": analysis["log"]},
        settings.params,
    )
    with open_store(settings.destination) as store:
        evaluation = record_evaluation(store, description, lambda: _stored(analysis))
    return ABResult(evaluation.run.run_id, analysis)
