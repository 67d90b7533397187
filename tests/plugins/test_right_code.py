"""Each plug-in runs its own code, as Python would import it, and its faults stay with it."""

import sys
from pathlib import Path

import pytest

import bench
from tests.helpers import MOST_RATED, signed_model, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]
SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}
FROM_SRC = "import sys, pathlib\nsys.path.{}str(pathlib.Path(__file__).parent / 'src'))\n"


def sign_of(reference, **options):
    return 1 if bench.run(algorithm=reference, **SMALL, **options).recommendations["score"].max() > 0 else -1


@pytest.mark.parametrize("imports", [{"top": "import net"}, {"in_fit": "import net"}], ids=["at the top", "in fit"])
def test_twin_plug_ins_each_get_their_own_helper(imports):
    imports = imports | {"top": FROM_SRC.format("insert(0, ") + imports.get("top", "")}
    for folder, sign in (("a", 1), ("b", -1)):
        write({f"{folder}/model.py": signed_model("net.SIGN", **imports), f"{folder}/src/net.py": f"SIGN = {sign}"})
    means = bench.compare(algorithms=["a/model.py:Signed", "b/model.py:Signed", "popularity"], **SMALL).results["mean"]
    assert means[0] == means[2] != means[1]
    assert [sign_of("a/model.py:Signed"), sign_of("b/model.py:Signed")] == [1, -1]


@pytest.mark.parametrize("adding", ["insert(0, ", "append("])
def test_a_module_in_the_current_folder_does_not_hide_the_plug_ins_own(adding, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())  # as in a notebook
    model = signed_model("utils.SIGN", FROM_SRC.format(adding) + "import utils")
    write({"a/model.py": model, "a/src/utils.py": "SIGN = -1", "utils.py": "SIGN = 1"})
    assert sign_of("a/model.py:Signed") == -1


def test_a_file_named_like_a_library_does_not_hide_it():
    write({"numba.py": signed_model("1", "import numba\nnumba.njit"), "random.py": signed_model("1", "import random")})
    assert [sign_of("numba.py:Signed"), sign_of("random.py:Signed")] == [1, 1]


def test_no_state_passes_from_one_fit_to_the_next():
    write({"model.py": signed_model("-1 if FITS[1:] else 1", "FITS = []", "FITS.append(1)")})
    results = bench.compare(algorithms=["model.py:Signed", "popularity"], seeds=2, **SMALL).results
    assert results["mean"][0] == results["mean"][1]


def test_an_edit_during_a_comparison_reaches_only_the_next_command():
    edit = "import helper; open('helper.py', 'w').write('SIGN = -1')"
    write({"model.py": signed_model("helper.SIGN", in_fit=edit), "helper.py": "SIGN = +1"})
    results = bench.compare(algorithms=["model.py:Signed", "popularity"], seeds=2, **SMALL).results
    assert results["mean"][0] == results["mean"][1] and sign_of("model.py:Signed") == -1


@pytest.mark.parametrize("executor", ["local", "serial"])
@pytest.mark.parametrize("where", ["top", "in_fit"])
def test_a_crash_fails_only_its_model(cli, executor, where):
    write({"model.py": signed_model("1", **{where: "import ctypes; ctypes.string_at(0)"})})
    models = "algorithms=[model.py:Signed,popularity]"
    finished = cli("compare", "dataset=ratings.csv", models, "seeds=1", f"executor={executor}", "format=json", status=1)
    assert {row["algorithm"] for row in finished.json["results"]} == {"popularity"} and "process died" in finished.err


def test_a_kept_model_runs_its_own_helper_and_leaves_the_callers(monkeypatch):
    scoring = "    def score(self, users):\n        import utils\n        return utils.SIGN * super().score(users)\n"
    write({"a/model.py": f"{MOST_RATED}\nclass Signed(MostRated):\n{scoring}", "a/utils.py": "SIGN = -1"})
    write({"mine/utils.py": "SIGN = 1"})
    monkeypatch.syspath_prepend("mine")
    callers, path = __import__("utils"), sys.path.copy()
    try:
        model = bench.run(algorithm="a/model.py:Signed", keep_model=True, **SMALL).model
        assert model.recommend(1, k=3)["score"].max() < 0
        assert sys.modules["utils"] is callers and "model" not in sys.modules and sys.path == path
    finally:
        del sys.modules["utils"]
    write({"a/utils.py": "SIGN = +1"})
    assert sign_of("a/model.py:Signed") == 1


def test_torch_is_seeded_though_it_is_imported_only_in_fit():
    write({"model.py": signed_model("torch.rand(1).item()", in_fit="import torch")})
    first, again, other = (
        bench.run(algorithm="model.py:Signed", seed=seed, force=True, **SMALL).recommendations["score"][0]
        for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("line", "is_blind"), [("pass  # .sequences", False), ("getattr(train, 'sequen' + 'ces')", True)]
)
def test_a_model_is_blind_only_if_it_really_reads_sequences(line, is_blind):
    write({"model.py": signed_model("1", in_fit=line)})
    assert bench.run("split.validation=true", algorithm="model.py:Signed", **SMALL).to_dict()["blind"] is is_blind


def test_check_fails_a_plug_in_that_cannot_be_imported(cli):
    write({"model.py": signed_model("1", "import a_missing_module")})
    finished = cli("check", "algorithm=model.py:Signed", status=1)
    assert "passed" not in finished.out and "a_missing_module" in finished.err


@pytest.mark.parametrize(
    ("entry", "message"),
    [("surprise.SVD", "write surprise:SVD"), ("lsits.csv", "No such file"), ("a/lsits.csv", "No such file")],
)
def test_a_mistyped_entry_is_refused_before_anything_trains(cli, stored, entry, message):
    assert message in cli("compare", "dataset=ratings.csv", f"algorithms=[ease,{entry}]", status=2).err
    assert not stored(None)


def test_a_faulty_file_of_lists_is_refused_before_anything_trains(cli, stored):
    write({"lists.csv": "user,item\n1,0\n1,3\n"})
    assert "'rank' or a 'score'" in cli("compare", "dataset=ratings.csv", "algorithms=[ease,lists.csv]", status=2).err
    assert not stored(None)
