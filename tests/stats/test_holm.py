import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from bench.stats.holm import holm


def test_holm_has_its_step_rule():
    assert holm([0.03, 0.04]) == pytest.approx([0.06, 0.06])


@pytest.mark.parametrize("missing", [np.nan, None])
def test_a_missing_p_value_is_no_test(missing):
    assert holm([0.01, missing, 0.5]) == pytest.approx([0.02, np.nan, 0.5], nan_ok=True)


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 3, 8])
def test_holm_against_statsmodels(count):
    values = np.random.default_rng(count).random(count).round(1) ** 2
    assert holm(values) == pytest.approx(multipletests(values, method="holm")[1])
