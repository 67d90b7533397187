"""The settings that every command has."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from bench.support.spec import Spec
from bench.tracking.experiments import DEFAULT_PREFIX
from bench.tracking.opening import Destination


class CommandSettings(Spec):
    """Where results go, and how they are printed. `config_folders` are the user's, in which plug-ins may lie too."""

    workspace: Annotated[str, Field(min_length=1)]
    format: Literal["text", "json"]
    experiment_prefix: Annotated[str, Field(min_length=1, max_length=400)] = DEFAULT_PREFIX
    config_folders: tuple[Path, ...] = ()

    @property
    def destination(self) -> Destination:
        return Destination(self.workspace, self.experiment_prefix)

    @property
    def params(self) -> dict[str, Any]:
        """The command's other settings, as a run's parameters."""
        return {name: _as_param(value) for name, value in self if name not in CommandSettings.model_fields}


def _as_param(value: Any) -> Any:
    if not isinstance(value, Spec):
        return value
    return getattr(value, "params", None) or dict(value)
