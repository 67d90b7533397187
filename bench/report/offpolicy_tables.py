"""An off-policy analysis in sentences, tables and a plot."""

from bench.online.offpolicy.results import Diagnostics, Interval, OffPolicyAnalysis, PolicyTest
from bench.report.drawing import Plot, interval_plot
from bench.report.grid import Grid, GridCell, as_markdown, p_value

_LOGGING = "the logging policy"
_FEW_EFFECTIVE_REWARDS = 10
_WHY_FIRST = {
    "snips": "it needs no model, and has less noise than ips",
    "dr": "it is unbiased if either the propensities or the reward model are right",
    "ips": "it is unbiased if the propensities are right",
    "dm": "it is the only one here, though it is as wrong as its model",
}


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4g}"


def _range(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else f"[{_number(low)}, {_number(high)}]"


def _with_interval(row: Interval) -> str:
    return f"{_number(row.value)} {_range(row.low, row.high)}".strip()


def offpolicy_title(analysis: OffPolicyAnalysis) -> str:
    return f"Off-policy estimates from {analysis.log}"


def _against_logging(test: PolicyTest, alpha: float) -> str:
    if test.p_adjusted is not None:
        differs = test.p_adjusted < alpha
    else:  # a bound has no p-value
        differs = test.low is not None and test.high is not None and not test.low <= 0 <= test.high
    if not differs:
        return f"The log cannot tell it from {_LOGGING}."
    return f"That is surely {'more' if test.difference > 0 else 'less'} than {_LOGGING}."


def _cautions(row: Diagnostics, analysis: OffPolicyAnalysis) -> list[str]:
    cautions = []
    if row.unsupported_share:
        cautions.append(
            f"{100 * row.unsupported_share:.3g}% of {row.policy} lies where the log has nothing. Its value gives that "
            "part the lowest reward, and its interval allows any."
        )
    if row.mean_weight_is_off:
        cautions.append(
            f"Do not trust ips or snips for {row.policy}: its mean weight is {row.mean_weight:.3g}, too far from "
            f"{1 - row.unsupported_share:.3g} to be chance. Either the propensities are wrong, or it shows some users "
            "what they could never have got."
        )
    if row.effective_sample_size * analysis.rewarded / analysis.impressions < _FEW_EFFECTIVE_REWARDS:
        cautions.append(
            f"The log says little about {row.policy}: it is worth {row.effective_sample_size:,.0f} impressions of that "
            f"policy, which would hold fewer than {_FEW_EFFECTIVE_REWARDS} rewards."
        )
    return cautions


def offpolicy_opening(analysis: OffPolicyAnalysis) -> list[str]:
    """Which estimate to read, what it says of each policy, and why not to trust it, if so."""
    first = analysis.read_first
    against_logging = {test.a: test for test in analysis.tests if test.estimator == first and test.b is None}
    sentences = [
        f"Read {first} first: {_WHY_FIRST[first]}.",
        f"The logging policy earned {_with_interval(analysis.logging)} in {analysis.reward} for each impression.",
    ]
    for row in analysis.estimates:
        if row.estimator == first:
            test = against_logging.get(row.policy)
            verdict = f" {_against_logging(test, analysis.alpha)}" if test else ""
            sentences.append(f"{row.policy} would earn {_with_interval(row)}.{verdict}")
    return sentences + [caution for row in analysis.diagnostics for caution in _cautions(row, analysis)]


def _estimates(analysis: OffPolicyAnalysis) -> Grid:
    names = list(dict.fromkeys(row.estimator for row in analysis.estimates))
    cells = {
        (row.policy, row.estimator): GridCell(_with_interval(row), strong=row.estimator == analysis.read_first)
        for row in analysis.estimates
    }
    rows: list[list[str | GridCell]] = [
        [row.policy, *(cells[row.policy, name] for name in names)] for row in analysis.diagnostics
    ]
    units = "taken as independent" if analysis.users is None else f"clustered by their {analysis.users:,} users"
    notes = [
        f"{1 - analysis.alpha:.0%} intervals, from {analysis.impressions:,} impressions, {units}. "
        f"{analysis.rewarded:,} have a reward. No weight is clipped."
    ]
    if analysis.explained is not None:
        inputs = ", ".join(["the item and its position", *analysis.features])
        notes.append(f"The reward model uses {inputs}. It explains {max(0, analysis.explained):.1%} of the variance.")
    if "dm" in names:
        notes.append("The interval of dm is that of dr, stretched to hold it, since a model cannot tell its own error.")
    header: list[str | GridCell] = ["policy", *(GridCell(name, link=f"#metric-{name}") for name in names)]
    return Grid(f"Mean {analysis.reward} for each impression", header, rows, notes)


def _tests(analysis: OffPolicyAnalysis) -> Grid:
    rows = [
        [test.a, test.b or _LOGGING, _number(test.difference), _range(test.low, test.high), p_value(test.p_adjusted)]
        for test in analysis.tests
        if test.estimator == analysis.read_first
    ]
    header = ["first", "second", "difference", "interval", "Holm's p"]
    return Grid(f"Paired tests by {analysis.read_first}", header, rows, labels=2)


def _weights(analysis: OffPolicyAnalysis) -> Grid:
    rows = [
        [row.policy, f"{row.effective_sample_size:,.0f}", _number(row.largest_weight), _number(row.mean_weight)]
        for row in analysis.diagnostics
    ]
    notes = ["A weight is the policy's probability over the propensity. Their mean should be near 1."]
    return Grid("Weights", ["policy", "effective sample size", "largest weight", "mean weight"], rows, notes)


def offpolicy_grids(analysis: OffPolicyAnalysis) -> list[Grid]:
    return [grid for grid in (_estimates(analysis), _tests(analysis), _weights(analysis)) if grid.rows]


def offpolicy_text(analysis: OffPolicyAnalysis) -> str:
    """As Markdown."""
    opening = Grid(offpolicy_title(analysis), [], [], offpolicy_opening(analysis))
    return as_markdown(opening, *offpolicy_grids(analysis))


def offpolicy_plots(analysis: OffPolicyAnalysis) -> list[Plot]:
    """Every estimate with its interval, below the logging policy's."""
    logging = analysis.logging
    by_policy = sorted(analysis.estimates, key=lambda row: row.policy)
    rows = [(f"{row.policy}: {row.estimator}", row.value, row.low, row.high) for row in by_policy]
    title = f"Estimates from {analysis.log}, with {1 - analysis.alpha:.0%} intervals"
    rows.insert(0, ("logging policy", logging.value, logging.low, logging.high))
    return interval_plot("estimates", title, rows, f"mean {analysis.reward}")
