"""What is known about a loaded data set beyond its rows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Provenance:
    """`difference` says how the file differs from the publisher's, if it does."""

    file: str
    difference: str | None = None
    only_timestamps_differ: bool = False
    release: str | None = None
    repeated_pairs: int = 0
    filtered_rows: int = 0
