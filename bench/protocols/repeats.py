"""Items that come again: which held-out repeats count, and settings that would judge them only by half."""

from dataclasses import replace

from bench.data.provenance import Provenance
from bench.data.sources.source import RatingsSource
from bench.protocols.split import Split
from bench.protocols.splits.splitter import Splitter
from bench.support.errors import InputError
from bench.support.messages import say

_REMEDY = "Give repeats=true to let items come again, or add repeats=false if only new items should count."


def refuse_half_set_repeats(split: Split, provenance: Provenance, source: RatingsSource) -> None:
    """Judging repeats takes both their rows and lists that may hold them. One without the other misleads."""
    if source.duplicates == "keep":
        if split.exclude_seen and split.known.followed_by(split.test).relevant_rows().has_repeats():
            raise InputError(
                f"{source.title} has repeats, and dataset.duplicates=keep keeps them, but no list may hold a seen "
                f"item. {_REMEDY}"
            )
    elif not split.exclude_seen and (provenance.repeated_pairs or provenance.held_out_repeats):
        raise InputError(
            f"{source.title} has repeats, and exclude_seen=false lets lists hold them, but they are merged, so no "
            f"model learns from them and none can be a hit. {_REMEDY}"
        )


def without_false_repeats(
    split: Split, provenance: Provenance, title: str, splitter: Splitter
) -> tuple[Split, Provenance]:
    """Where repeats are kept, an item is still relevant only once, and only if it could be a true hit."""
    new_rows = split.new_test_rows()
    left_out = len(split.test) - len(new_rows)
    if left_out:
        fault = "repeat an item that their user has seen" if split.exclude_seen else "are copies of a known row"
        remedy = " With repeats=true, a repeat at a later time counts." if split.exclude_seen else ""
        if not new_rows:
            raise InputError(f"All {left_out:,} test rows of {title} {fault}.{remedy}")
        say(f"{title}: {left_out:,} test rows {fault}, and were left out.{remedy}")
        provenance = replace(provenance, held_out_repeats=left_out)
        if splitter.stored_by:
            provenance = provenance.differing(
                f"release {splitter.stored_by} counted {left_out:,} test rows that {fault}"
            )
    validation = split.validation
    if validation is not None and validation.is_relevant is None:  # a view must not take the place of a purchase
        validation = validation.first_of_each_pair()
    return replace(split, test=new_rows.first_of_each_pair(), validation=validation), provenance
