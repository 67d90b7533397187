"""What a gate found, in words."""

from bench.report.grid import figure, p_is
from bench.report.names import shown_names
from bench.studies.comparison import Comparison, GateCheck


def _claim(check: GateCheck, reference: str) -> str:
    """What was to be shown, to follow the model's name and "is"."""
    if check.require == "better":
        return f"better than {reference}" + (f" by more than {check.margin:g}" if check.margin else "")
    return f"at most {check.margin:g} behind {reference}" if check.margin else f"not worse than {reference}"


def _evidence(check: GateCheck, alpha: float) -> str:
    if check.low is None or check.high is None:
        return f"its gain is {figure(check.gain)} for each of {check.users:,} users"
    return (
        f"its gain is {figure(check.gain)} on {check.users:,} users, and between {figure(check.low)} and "
        f"{figure(check.high)} by one-sided {1 - alpha:.0%} bounds ({p_is(check.p)})"
    )


def _sentence(check: GateCheck, name: str, reference: str, alpha: float) -> str:
    claim = f"{name} is {_claim(check, reference)} in {check.metric} on {check.dataset}"
    if check.outcome == "untested":
        return f"It could not be tested whether {claim}: one of the two has no value for each user."
    finding = {
        "shown": f"It is shown that {claim}",
        "refuted": f"It is shown to be false that {claim}",
        "undecided": f"The sample is too small to show that {claim}, or that it is not",
    }
    return f"{finding[check.outcome]}: {_evidence(check, alpha)}."


def gate_sentences(comparison: Comparison) -> list[str]:
    """Whether `require` is met, and then a sentence for each model. None if it was not given."""
    if not comparison.gate or comparison.reference is None:
        return []
    names = shown_names(list(dict.fromkeys([comparison.reference, *(row.algorithm for row in comparison.algorithms)])))
    findings = [
        _sentence(check, names[check.algorithm], names[comparison.reference], comparison.alpha)
        for check in comparison.gate
    ]
    return [f"require={comparison.gate[0].require} is {'met' if comparison.passes else 'not met'}.", *findings]
