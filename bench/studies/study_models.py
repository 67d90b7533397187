"""A study's models on one data set, and the tunings that choose their settings."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from bench.evaluation.evaluator import Evaluator
from bench.plugins.model import Model
from bench.plugins.resolving import resolve_model, with_settings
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
        """An ablation has the full model's settings, wherever its class takes them and it has none of its own."""
        if label not in self._models:
            stated = self.stated[label]
            model = resolve_model(stated, self._settings.config_folders)
            if stated.settings_from:
                full = self.model(stated.settings_from)
                model = replace(with_settings(model, model.open_to(full.settings)), search=full.search)
            self._models[label] = model
        return self._models[label]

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
