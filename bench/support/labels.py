"""What a model is called where its whole path would be in the way."""


def short_label(label: str) -> str:
    """A plug-in is shown by its class's name, not by its path."""
    where, _, name = label.rpartition(":")
    return name if where.endswith(".py") and name.isidentifier() else label
