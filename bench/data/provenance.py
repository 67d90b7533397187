"""What is known about a loaded data set beyond its rows."""

from dataclasses import dataclass, replace

from bench.support.messages import say, warn


@dataclass(frozen=True)
class Provenance:
    """Where the rows came from, and what became of some.

    Attributes:
        difference: how the file differs from the publisher's, if it does.
        only_timestamps_differ: that difference matters only to what reads the timestamps.
        release: the publisher's, if there are several.
        repeated_pairs: the rows that were merged into another of their user and item.
        filtered_rows: the rows that the filters removed.
        held_out_repeats: the held-out rows that were left out for repeating a known one.
        of_events: the rows are a log of events, in which a pair is expected to come again.
    """

    file: str
    difference: str | None = None
    only_timestamps_differ: bool = False
    release: str | None = None
    repeated_pairs: int = 0
    filtered_rows: int = 0
    held_out_repeats: int = 0
    of_events: bool = False

    def differing(self, reason: str) -> "Provenance":
        """With one more reason why results cannot be compared with printed ones."""
        difference = f"{self.difference}; {reason}" if self.difference else reason
        return replace(self, difference=difference, only_timestamps_differ=False)

    def tell(self, name: str) -> None:
        """Tell the user what is worth knowing about the data set called `name`."""
        if self.difference:
            warn(f"{self.difference} ({self.file}). It is used as it is.")
        if self.repeated_pairs and not self.of_events:
            warn(f"{name}: {self.repeated_pairs:,} rows repeat a pair of user and item, and were merged.")
        if self.held_out_repeats:
            say(
                f"{name}: {self.held_out_repeats:,} held-out rows repeat a pair of an earlier part, and were left out. "
                "repeats=true counts them."
            )
        if self.filtered_rows:
            say(f"{name}: the filters removed {self.filtered_rows:,} rows.")
