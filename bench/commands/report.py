"""Write the report and the papers' tables from MLflow alone. Nothing is trained or fetched."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.report.latex_comparison import LatexOptions
from bench.report.writing import Report, write_report
from bench.support.spec import as_list
from bench.tracking.opening import open_store
from bench.tracking.settings import CommandSettings


class ReportSettings(CommandSettings):
    export: Annotated[tuple[Literal["latex", "svg", "pdf"], ...], BeforeValidator(as_list)]
    table: LatexOptions


def settings_of(config: Config, composer: Composer) -> ReportSettings:
    return composer.settings(ReportSettings, config)


def execute(settings: ReportSettings) -> Report:
    with open_store(settings.destination, create=False) as store:
        return write_report(store, settings.export, settings.table, anew=True)
