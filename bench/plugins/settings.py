"""A model as a config states it, before anything is imported."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from bench.support.errors import InputError, unknown
from bench.support.spec import CountOrZero, Spec

MAX_TRIALS = 100_000
Trials = Annotated[CountOrZero, Field(le=MAX_TRIALS)]
_HARNESS_KEYS = ("_name_", "_label_", "_target_", "_given_", "_search_space_", "_working_folder_")


class ModelSettings(Spec):
    """An algorithm's composed config.

    Attributes:
        name: of the config, or the reference to the class.
        label: what tables call it.
        target: the class, or a reference to it such as my_model.py:MyModel.
        arguments: for its constructor.
        given: the arguments that the user chose, which tuning leaves alone.
        search_space: the ranges that the config gives to tuning.
        working_folder: the folder to run it in, if not the current one.
        trials: its budget for tuning in a study.
        settings_from: in a study, the label of the full model, if this is an ablation of it.
        entry, varied: in a study, if its entry lists values: that entry's name, and this model's values.
    """

    name: str
    label: str
    target: Any
    arguments: dict[Any, Any]
    given: tuple[str, ...] = ()
    search_space: Any = None
    working_folder: str | None = None
    trials: Trials = 0
    settings_from: str | None = None
    entry: str | None = None
    varied: dict[str, Any] = {}

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "ModelSettings":
        """From a config, whose keys in underscores are the harness's and whose others are arguments."""
        name = str(config["_name_"])
        if "_target_" not in config:
            raise InputError(f"The config of {name} needs a _target_, such as my_model.py:MyModel.")
        arguments = {key: value for key, value in config.items() if not (key.startswith("_") and key.endswith("_"))}
        for key in config:
            if key not in arguments and key not in _HARNESS_KEYS:
                raise unknown(f"key of {name}:", key, ("_target_", "_search_space_"))
        return cls(
            name=name,
            label=str(config.get("_label_") or name),
            target=config["_target_"],
            arguments=arguments,
            given=tuple(config.get("_given_", ())),
            search_space=config.get("_search_space_"),
            working_folder=config.get("_working_folder_"),
        )

    def given_also(self, arguments: Mapping[str, Any]) -> "ModelSettings":
        """With these arguments, which tuning leaves alone too."""
        return self.but(
            arguments=self.arguments | dict(arguments), given=tuple(dict.fromkeys([*self.given, *arguments]))
        )

    @property
    def params(self) -> dict[str, Any]:
        return {"name": self.name} | self.arguments


def _from_config(value: Any) -> Any:
    return ModelSettings.of(value) if isinstance(value, dict) else value


ModelSpec = Annotated[ModelSettings, BeforeValidator(_from_config)]
