"""Where final lists and a comparison meet: lists that are judged in one, and lists that are made after one."""

from collections.abc import Iterable, Sequence

from bench.final_lists.making import KIND, ListSettings
from bench.plugins.model import Model
from bench.plugins.resolving import with_settings
from bench.protocols.listing import ListRules
from bench.protocols.splits.files import Files
from bench.protocols.splits.periods import as_date
from bench.studies.comparison import Comparison
from bench.studies.model_plan import ModelPlan
from bench.studies.settings import StudySettings
from bench.support.digest import file_digest
from bench.support.errors import InputError, unknown
from bench.tracking.store import Store


def refuse_lists_that_saw_the_test(plans: Iterable[ModelPlan], store: Store) -> None:
    """A file that `recommend` wrote leaves out all that its model was trained on, so it would lose those hits.

    Only a file that was made with this store can be recognised.
    """
    for plan in plans:
        test = plan.splits[0].split.test
        has_times = test.timestamps.any()  # all rows of a short window may have the same one
        files = plan.model.files().values() if plan.model.abilities.lists_only and has_times else ()
        runs = [run for file in files if file.is_file() for run in store.search(kind=KIND, checksum=file_digest(file))]
        last_rows = [float(run.tags["last_timestamp"]) for run in runs if "last_timestamp" in run.tags]
        if last_rows and min(last_rows) >= test.timestamps.min():
            raise InputError(
                f"{plan.model.label} was made from rows up to {as_date(min(last_rows))}, and the test part starts at "
                f"{as_date(test.timestamps.min())}. Test on later rows only, as with split=time_windows split.days=7."
            )


def settings_of_lists(settings: StudySettings, plans: Sequence[ModelPlan]) -> ListSettings | None:
    """Those of the lists that the study asks for, if it does. Raises InputError if they could not be made."""
    asked = settings.recommend
    if asked is None:
        return None
    if len(settings.datasets) > 1:
        raise InputError("recommend needs one data set, and this study has several.")
    if isinstance(settings.on(settings.datasets[0]).split, Files):
        raise InputError("recommend needs all the rows in one file, and this study's data set comes in parts.")
    labels = [plan.model.label for plan in plans if not plan.model.abilities.lists_only]
    if plans and asked.row is not None and asked.row not in labels:
        raise unknown("model in recommend.row:", asked.row, labels)
    if plans and not _eligible(settings, plans):
        raise InputError("recommend needs a model among the algorithms, other than the reference of require.")
    shared_keys = (*ListRules.model_fields, "propensities", "seed", "device", "threads")
    shared = {key: getattr(settings, key) for key in shared_keys}
    lists = ListSettings.model_construct(
        dataset=settings.datasets[0], output=asked.output, users=asked.users, k=settings.k[0], **shared
    )
    lists.output_path()
    return lists


def _eligible(settings: StudySettings, plans: Sequence[ModelPlan]) -> dict[str, ModelPlan]:
    models = {plan.model.label: plan for plan in plans if not plan.model.abilities.lists_only}
    if settings.recommend and settings.recommend.row:
        return {settings.recommend.row: models[settings.recommend.row]}
    return {label: plan for label, plan in models.items() if not (settings.require and label == settings.reference)}


def chosen_model(settings: StudySettings, plans: Sequence[ModelPlan], comparison: Comparison) -> Model:
    """The asked row or else the best, with its settings on the last split, which in a backtest is the latest."""
    eligible = _eligible(settings, plans)
    label = comparison.best_of(eligible)
    compared = next(model for model in comparison.algorithms if model.algorithm == label)
    model = eligible[label].model
    tuned = {name: value for name, value in compared.last_settings.items() if name in model.search}
    return with_settings(model, tuned)
