"""The typed settings of the commands that train."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from bench.data.sources.source import DataSource, SourceSpec
from bench.data.specs import OptionalSource
from bench.evaluation.settings import EvaluationSettings
from bench.execution.settings import DeviceSettings
from bench.plugins.settings import ModelSettings, ModelSpec, Trials
from bench.protocols.candidates.choice import CandidatesSpec
from bench.protocols.protocol import Protocol
from bench.protocols.splits.splitter import SplitSpec
from bench.support.errors import InputError, unknown
from bench.support.spec import Count, Names, NonNegative, Seed, Share, Spec

Repeats = Annotated[Count, Field(le=1_000)]


class FitSettings(DeviceSettings, EvaluationSettings, Protocol):
    """All that decides a fit and its evaluation, beside the data and the model."""

    seed: Seed


class TuningSettings(FitSettings):
    objective: Any
    validation_users: Count | None
    validation_folds: Annotated[Count, Field(ge=2, le=100)] | None
    prune: bool


class SignificanceSettings(Spec):
    """`require` and `margin` make a gate of the tests against `reference`."""

    reference: str | None
    alpha: Share
    require: Literal["better", "not_worse"] | None
    margin: NonNegative


class ListsAfterwards(Spec):
    """The keys under `recommend` in a study: final lists, which are written if the comparison passes.

    Attributes:
        row: the label of the model. None takes the best on the first metric, other than the reference of a gate.
    """

    output: str
    row: str | None = None
    users: OptionalSource = None


class OwnProtocol(Spec):
    """What a data set of a study has in place of the study's split and candidates."""

    split: SplitSpec | None = None
    candidates: CandidatesSpec | None = None

    @property
    def given(self) -> dict[str, Any]:
        return {group: choice for group, choice in self if choice is not None}


class StudySettings(TuningSettings, SignificanceSettings):
    """Of `compare`, and of a paper's table.

    Attributes:
        study: the file that they came from, if any.
        on_dataset: by a data set's title and a model's label, the settings that differ there.
        own_protocols: by title, for the data sets that bring their own.
    """

    study: str | None
    datasets: tuple[SourceSpec, ...]
    algorithms: tuple[ModelSpec, ...]
    seeds: Repeats
    splits: Repeats
    trials: Trials
    by: Names | None
    copy_data: bool
    warm_rows_only: bool | None
    recommend: ListsAfterwards | None
    on_dataset: dict[str, dict[str, dict[str, Any]]] | None
    own_protocols: dict[str, OwnProtocol] = {}

    def on(self, source: DataSource) -> "StudySettings":
        """As they hold for one of the data sets."""
        of_the_models = (self.on_dataset or {}).get(source.title, {})
        algorithms = tuple(model.given_also(of_the_models.get(model.label, {})) for model in self.algorithms)
        return self.but(algorithms=algorithms, **self.own_protocols.get(source.title, OwnProtocol()).given)

    @property
    def params(self) -> dict[str, Any]:
        first, *others = self.datasets
        data = {"datasets": [dict(source) for source in self.datasets]} if others else {"dataset": dict(first)}
        params = super().params | {"algorithms": [self._as_entered(model) for model in self.algorithms]}
        params["own_protocols"] = {
            title: {group: dict(choice) for group, choice in protocol.given.items()}
            for title, protocol in self.own_protocols.items()
        }
        return {name: value for name, value in params.items() if name != "datasets"} | data

    def _as_entered(self, model: ModelSettings) -> Any:
        """A model's name, with only what the user set for it."""
        entered = {name: model.arguments[name] for name in model.given if name in model.arguments}
        if model.label != model.name:
            entered["label"] = model.label
        if model.settings_from:
            entered["settings_from"] = model.settings_from
        elif model.trials != self.trials:
            entered["trials"] = model.trials
        return {"name": model.name} | entered if entered else model.name


def check_labels(labels: Sequence[str], reference: str | None = None) -> None:
    """Refuse a label that comes twice, and a reference that is none of them."""
    for label in labels:
        if labels.count(label) > 1:
            raise InputError(f"'{label}' is listed twice. Give each its own label, as in {{name:{label},label:other}}.")
    if reference is not None and reference not in labels:
        raise unknown("reference", reference, labels)
