"""The config of `recommend`, completed from the run that tested its model."""

from bench.config.composer import Composer
from bench.config.overrides import Config
from bench.final_lists.tested_settings import TestedSettings
from bench.support.errors import InputError
from bench.support.messages import say

# The keys of a data set that decide what a model learns from, and not how one file is spelled.
_RULES_OF_THE_DATA = (
    "weights",
    "event",
    "where",
    "duplicates",
    "min_rating",
    "core",
    "item_core",
    "user_columns",
    "item_columns",
    "encoder",
)


def _algorithm(given: Config | None, tested: TestedSettings, composer: Composer) -> Config:
    """The tested settings, under any that the user gives now."""
    settings = {
        name: value for name, value in tested.config["algorithm"].items() if (name, value) != ("name", tested.name)
    }
    if given is None or "_name_" not in given:
        return composer.group("algorithm", tested.name) | settings | {"_label_": tested.label} | (given or {})
    if str(given["_name_"]).rpartition(":")[2] != tested.name.rpartition(":")[2]:
        raise InputError(f"The run of settings_from tested {tested.name}, and not {given['_name_']}.")
    return given | {name: value for name, value in settings.items() if name not in given.get("_given_", ())}


def with_tested_settings(config: Config, tested: TestedSettings, composer: Composer) -> Config:
    """The model is the tested one. So are the rules for the data and the lists, where the user gives none."""
    dataset, tested_dataset = dict(config.get("dataset") or {}), tested.config["dataset"]
    of_the_lists = {"relevant_events": tested_dataset.get("relevant_events")}
    if config["repeats"] is None and not tested.config["exclude_seen"]:
        of_the_lists["exclude_seen"] = False
    kept_repeats, listed_repeats = tested_dataset.get("duplicates") == "keep", not tested.config["exclude_seen"]
    if kept_repeats != listed_repeats and config["exclude_seen"] is None and dataset.get("duplicates") is None:
        of_the_lists["repeats"] = False
    taken = {key: value for key, value in of_the_lists.items() if value is not None and config[key] is None}
    of_the_data = {
        key: tested_dataset[key]
        for key in _RULES_OF_THE_DATA
        if key in dataset and dataset[key] is None and tested_dataset.get(key) is not None
    }
    if config["repeats"] is not None and of_the_data.get("duplicates") in ("keep", "latest"):
        del of_the_data["duplicates"]
    names = [*(f"dataset.{key}" for key in of_the_data), *taken]
    say(f"Taken from that run: the settings of {tested.label}{''.join(f', {name}' for name in names)}.")
    algorithm = _algorithm(config.get("algorithm"), tested, composer)
    return config | taken | {"dataset": dataset | of_the_data or None, "algorithm": algorithm}
