"""Train one model on every row, and write each user's list."""

from typing import Any

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.config.tested_configs import with_tested_settings
from bench.final_lists.making import ListSettings, make_lists, plan_lists
from bench.final_lists.tested_settings import tested_settings
from bench.plugins.resolving import resolve_model
from bench.plugins.settings import ModelSpec
from bench.report.lists_result import RecommendResult
from bench.support.errors import InputError
from bench.tracking.opening import open_store
from bench.tracking.settings import CommandSettings


class RecommendSettings(ListSettings, CommandSettings):
    algorithm: ModelSpec
    settings_from: str | None
    row: str | None


class _EarlierRun(CommandSettings):
    settings_from: str
    row: str | None


def _with_earlier_run(config: Config, composer: Composer) -> Config:
    keys: dict[str, Any] = {key: value for key, value in config.items() if key in _EarlierRun.model_fields}
    earlier = composer.settings(_EarlierRun, keys)
    algorithm = (config.get("algorithm") or {}).get("_name_")
    with open_store(earlier.destination, create=False, only_reads=True) as store:
        tested = tested_settings(store, earlier.settings_from, earlier.row, algorithm)
    return with_tested_settings(config, tested, composer)


def settings_of(config: Config, composer: Composer) -> RecommendSettings:
    if config["settings_from"] is not None:
        config = _with_earlier_run(config, composer)
    elif config["row"] is not None:
        raise InputError("row needs settings_from=RUN_ID.")
    for key, example in {"dataset": "log.csv", "algorithm": "ease", "output": "lists.csv"}.items():
        if config.get(key) is None:
            raise InputError(f"{key} must be given, as in {key}={example}.")
    return composer.settings(RecommendSettings, config)


def execute(settings: RecommendSettings) -> RecommendResult:
    planned = plan_lists(settings, resolve_model(settings.algorithm, settings.config_folders))
    with open_store(settings.destination) as store:
        return RecommendResult(*make_lists(planned, store))
