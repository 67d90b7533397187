"""A study's models on one data set, and the tunings that choose their settings."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from bench.evaluation.evaluator import Evaluator
from bench.plugins.model import Model
from bench.plugins.resolving import resolve_model
from bench.plugins.settings import ModelSettings
from bench.protocols.protocol import PreparedSplit
from bench.studies.settings import StudySettings
from bench.studies.tuning import Tuning, can_be_tuned, tunings_for


class StudyModels:
    """From the settings as they hold for that data set. Each model is imported when it is first asked for.

    Attributes:
        stated: the models as the study states them, by label.
    """

    def __init__(self, settings: StudySettings) -> None:
        self.stated, self._settings = {model.label: model for model in settings.algorithms}, settings
        self._models: dict[str, Model] = {}
        self._tunings: dict[str, list[Tuning]] = {}

    def model(self, label: str) -> Model:
        if label not in self._models:
            self._models[label] = self._resolved(self.stated[label])
        return self._models[label]

    def _resolved(self, stated: ModelSettings) -> Model:
        """An ablation takes what the user gave the full model. Its defaults stay its own, as they may be the change."""
        if stated.settings_from is None:
            return resolve_model(stated, self._settings.config_folders)
        full = self.model(stated.settings_from)
        given = {name: value for name, value in full.settings.items() if name in full.given}
        return replace(resolve_model(stated, self._settings.config_folders, given), search=full.search)

    def is_tuned(self, label: str) -> bool:
        """Whether it has trials of its own."""
        return bool(self.stated[label].trials) and can_be_tuned(self.model(label))

    def tunings(self, label: str, splits: Sequence[PreparedSplit], objective: Callable[[], Evaluator]) -> list[Tuning]:
        """One for each split, or none. An ablation shares those of the full model."""
        label = self.stated[label].settings_from or label
        if label not in self._tunings and self.is_tuned(label):
            trials = self.stated[label].trials
            self._tunings[label] = tunings_for(self._settings, self.model(label), splits, objective(), trials)
        return self._tunings.get(label, [])
