"""What is known about a loaded data set beyond its rows."""

from dataclasses import dataclass

from bench.messages import say, warn


@dataclass(frozen=True)
class Provenance:
    """`difference` says how the file differs from the publisher's, if it does."""

    file: str
    difference: str | None = None
    only_timestamps_differ: bool = False
    release: str | None = None
    repeated_pairs: int = 0
    filtered_rows: int = 0

    def tell(self, name: str) -> None:
        if self.difference:
            warn(f"{self.difference} ({self.file}). It is used as it is.")
        if self.repeated_pairs:
            warn(f"{name}: {self.repeated_pairs:,} rows repeat a pair of user and item, and were merged.")
        if self.filtered_rows:
            say(f"{name}: the filters removed {self.filtered_rows:,} rows.")
