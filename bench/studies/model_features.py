"""What a model gets beside the interactions: new items, and features that are checked and encoded beforehand."""

from bench.plugins.model import Model
from bench.protocols.protocol import PreparedSplit
from bench.protocols.split import Split
from bench.support.errors import InputError


def split_for(data: PreparedSplit, model: Model) -> Split:
    """The split as this model is fitted and judged on it."""
    abilities, split = model.abilities, data.split
    if abilities.lists_only and not data.splitter.stored_by:  # its tool may have read the features
        return split.with_new_items
    if abilities.scores_new_items or (abilities.scores_any_item and split.available is not None):
        return split.with_new_items
    return split


def prepare_features(data: PreparedSplit, model: Model, dry_run: bool) -> None:
    """Refuse a model that lacks the features it needs. Unless `dry_run`, encode the texts that it may read."""
    tables = {"users": data.split.train.user_table, "items": data.split.train.item_table}
    needed = model.abilities.needs_features
    if needed and not any(tables[name].kinds for name in needed):
        keys = " or ".join(f"dataset.{name}=FILE" for name in needed)
        raise InputError(f"{model.label} needs features, and {data.title} has none for its {needed[0]}. Give {keys}.")
    if not model.may_read_features:
        return
    text = model.settings.get("text") if model.code.built_in else None
    if text == "encoder" and data.source.encoder is None:
        raise InputError(f"{model.label} has text=encoder, so it needs dataset.encoder=NAME.")
    for name, table in tables.items():
        is_asked_for = not model.code.built_in and (table.chosen or table.encoder or model.abilities.scores_new_items)
        if name in needed or is_asked_for:
            table.prepare("tfidf" if dry_run else text)
