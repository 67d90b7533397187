"""What is known about a loaded data set beyond its rows."""

from dataclasses import dataclass, replace

from bench.support.messages import say, warn


@dataclass(frozen=True)
class Provenance:
    """`difference` says how the file differs from the publisher's, if it does.

    `repeated_pairs` counts the rows that were merged, and `held_out_repeats` those left out for repeating a known one.
    """

    file: str
    difference: str | None = None
    only_timestamps_differ: bool = False
    release: str | None = None
    repeated_pairs: int = 0
    filtered_rows: int = 0
    held_out_repeats: int = 0

    def differing(self, reason: str) -> "Provenance":
        """With one more reason why results cannot be compared with printed ones."""
        difference = f"{self.difference}; {reason}" if self.difference else reason
        return replace(self, difference=difference, only_timestamps_differ=False)

    def tell(self, name: str) -> None:
        if self.difference:
            warn(f"{self.difference} ({self.file}). It is used as it is.")
        if self.repeated_pairs:
            warn(f"{name}: {self.repeated_pairs:,} rows repeat a pair of user and item, and were merged.")
        if self.held_out_repeats:
            say(f"{name}: {self.held_out_repeats:,} held-out rows repeat a pair of an earlier part, and were left out.")
        if self.filtered_rows:
            say(f"{name}: the filters removed {self.filtered_rows:,} rows.")
