import pandas as pd
import pytest

import bench
from tests.helpers import generated_ratings, in_a_new_folder

pytestmark = pytest.mark.slow

TRAIN, TEST = generated_ratings()[::2], generated_ratings()[1::2]


@pytest.fixture(scope="module")
def result(tmp_path_factory, empty_workspace):
    """The fit is stored already, which must not keep the model from being trained."""
    options = {"split": {"name": "files", "train": TRAIN, "test": TEST}, "algorithm": "ease"}
    with in_a_new_folder(tmp_path_factory, empty_workspace):
        bench.run(**options)
        return bench.run(keep_model=True, **options)


@pytest.fixture
def list_of_user_7(result):
    return result.recommendations.query("user == '7' and rank <= 3").reset_index(drop=True)


def test_it_recommends_by_id_as_the_run_did(result, list_of_user_7):
    pd.testing.assert_frame_equal(result.model.recommend(7, k=3), list_of_user_7)


def test_it_recommends_by_history_as_the_run_did(result, list_of_user_7):
    history = TRAIN.query("user == 7")["item"].tolist()
    pd.testing.assert_frame_equal(result.model.recommend(history=history, k=3), list_of_user_7.drop(columns="user"))


def test_the_attributes_of_the_model_show_through(result):
    assert result.model.weights.shape == (40, 40)


def test_an_unknown_user_is_refused(result):
    with pytest.raises(bench.InputError, match="does not know the user 'nobody'"):
        result.model.recommend(["7", "nobody"])
