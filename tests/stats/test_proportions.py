"""The cases in which statsmodels' score intervals fail. tests/online holds the others against statsmodels."""

import pytest
from scipy import stats

from bench.stats.proportions import Counts, difference_interval, quotient_interval


@pytest.mark.parametrize("hits", [0, 40])
def test_two_groups_without_any_variation_have_wilsons_margin(hits):
    margin = stats.binomtest(0, 40).proportion_ci(0.95, "wilson").high
    assert difference_interval(Counts(hits, 40), Counts(hits, 40), 0.05) == pytest.approx((-margin, margin))


def test_a_group_of_nothing_but_hits_is_no_proof_of_a_lift():
    a, b = Counts(40, 40), Counts(37, 40)
    assert stats.chi2_contingency([[40, 0], [37, 3]], correction=False).pvalue > 0.05
    assert difference_interval(a, b, 0.05)[0] < 0
    assert quotient_interval(a, b, 0.05)[0] < 1
