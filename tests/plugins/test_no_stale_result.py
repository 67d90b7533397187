"""A stored result is reused only while all that the user's code loaded and opened is unchanged."""

import shutil
import subprocess
import sysconfig
from pathlib import Path

import pandas as pd
import pytest

import bench
from tests.helpers import signed_model, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]
SMALL = {"dataset": "ratings.csv", "metrics": "ndcg"}
FORKED = (
    "import multiprocessing as mp; value = mp.Value('i'); "
    "child = mp.get_context('fork').Process(target=lambda: setattr(value, 'value', int(open('si' + n).read()))); "
    "child.start(); child.join()"
)
EXTENSION = """
#include <Python.h>
static struct PyModuleDef helper = {PyModuleDef_HEAD_INIT, "helper"};
PyMODINIT_FUNC PyInit_helper(void) {
    PyObject *module = PyModule_Create(&helper);
    PyModule_AddIntConstant(module, "SIGN", %d);
    return module;
}
"""


def run(reference="model.py:Signed"):
    """Whether the fit was reused, and the sign of its scores."""
    result = bench.run(algorithm=reference, **SMALL)
    return result.reused, 1 if result.recommendations["score"].max() > 0 else -1


def text_in(path):
    return lambda sign: write({path: f"{sign:+d}"})


def module_in(path):
    return lambda sign: write({path: f"SIGN = {sign:+d}"})


def link(sign):
    write({f"{sign}.txt": str(sign)})
    Path("sign.txt").unlink(missing_ok=True)
    Path("sign.txt").symlink_to(f"{sign}.txt")


def compiled(sign):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    write({"helper.c": EXTENSION % sign})
    include = sysconfig.get_path("include")
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{include}", "helper.c", "-o", "helper.so"], check=True)


def marker(path, content=""):
    return lambda sign: write({path: content}) if sign < 0 else None


OPTIONAL = "helper = None\n        with __import__('contextlib').suppress(ImportError): import helper"
CASES = {
    "a file read at import": (text_in("sign.txt"), "SIGN", "SIGN = int(open('sign.txt').read())", "pass"),
    "a file read in fit": (text_in("sign.txt"), "float(np.loadtxt('si' + n))", "n = 'gn.txt'", "pass"),
    "a file read in a forked process": (text_in("sign.txt"), "value.value", "n = 'gn.txt'", FORKED),
    "a file read by compiled code": (
        lambda sign: pd.DataFrame({"sign": [sign]}).to_parquet("sign.parquet"),
        "pq.read_table('si' + n)['sign'][0].as_py()",
        "import pyarrow.parquet as pq; n = 'gn.parquet'",
        "pass",
    ),
    "a file behind a link": (link, "int(open('sign.txt').read())", "", "pass"),
    "a Path default": (
        text_in("in/sign.txt"),
        "int(f())",
        "import pathlib\ndef f(p=pathlib.Path('in')): return (p / 'sign.txt').read_text()",
        "pass",
    ),
    "a file that appears": (marker("flip"), "-1 if os.path.exists('flip') else 1", "import os", "pass"),
    "a folder that is listed": (marker("in/a.x"), "-1 if glob.glob('in/*.x') else 1", "import glob", "pass"),
    "importlib": (module_in("helper.py"), "importlib.import_module('hel' + 'per').SIGN", "import importlib", "pass"),
    "an import in fit": (module_in("helper.py"), "helper.SIGN", "", "import helper"),
    "an optional import": (marker("helper.py"), "-1 if helper else 1", "", OPTIONAL),
    "no __init__.py": (module_in("parts/deep/helper.py"), "helper.SIGN", "from parts.deep import helper", "pass"),
    "a compiled module": (compiled, "helper.SIGN", "", "import helper"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_change_to_what_it_used_trains_it_again(case):
    set_sign, *source = CASES[case]
    write({"model.py": signed_model(*source), "in/other": ""})
    set_sign(1)
    assert [run(), run()] == [(False, 1), (True, 1)]
    set_sign(-1)
    assert run() == (False, -1)


@pytest.mark.parametrize(
    "source", [("SIGN", "import os\nSIGN = int(os.getenv('SIGN', 1))"), ("int(os.environ.get('SIGN', 1))", "import os")]
)
def test_a_variable_that_it_reads_counts_and_another_does_not(monkeypatch, source):
    write({"model.py": signed_model(*source)})
    assert run() == (False, 1)
    monkeypatch.setenv("UNRELATED", "1")
    assert run() == (True, 1)
    monkeypatch.setenv("SIGN", "-1")
    assert run() == (False, -1)


def test_a_variables_value_is_not_stored(monkeypatch):
    monkeypatch.setenv("TOKEN", "a-secret-token")
    write({"model.py": signed_model("1", "import os", "os.environ['TOKEN']")})
    run()
    assert not any(b"a-secret-token" in file.read_bytes() for file in Path("results").rglob("*") if file.is_file())


def test_its_own_logs_and_checkpoints_are_no_inputs():
    outputs = "os.makedirs('out', exist_ok=True); print(1, file=open('fits.log', 'a')); "
    outputs += "np.save('out/best.npy', np.random.rand(9)); np.load('out/best.npy')"
    write({"model.py": signed_model("1", "import os", outputs)})
    bench.compare(algorithms=["model.py:Signed"], seeds=2, **SMALL)
    assert run() == (True, 1) and Path("fits.log").read_text() == "1\n1\n"


def test_comments_do_not_count_and_nothing_is_compiled_to_disk():
    write({"model.py": signed_model("helper.SIGN", in_fit="import helper"), "helper.py": "SIGN = 1\n"})
    run()
    for name in ("model.py", "helper.py"):
        write({name: f'"""Documented."""\n\n{Path(name).read_text()}\n# a comment\n'})
    assert run() == (True, 1) and not list(Path().rglob("__pycache__"))


def test_a_moved_plug_in_is_reused():
    write({"a/model.py": signed_model("helper.SIGN", "import helper"), "a/helper.py": "SIGN = 1"})
    run("a/model.py:Signed")
    shutil.move("a", "b")
    assert run("b/model.py:Signed") == (True, 1)


def test_a_metrics_helper_counts():
    def measured():
        result = bench.run(dataset="ratings.csv", metrics="mine.py:constant")
        return result.metrics["constant@10"], result.run_id

    write({"mine.py": "def constant(recommended, relevant):\n    import helper\n    return helper.VALUE\n"})
    write({"helper.py": "VALUE = 1"})
    first = measured()
    assert first[0] == 1 and measured() == first
    write({"helper.py": "VALUE = 2"})
    assert measured()[0] == 2


def compared_mean():
    return bench.compare(algorithms=["model.py:Signed"], seeds=1, **SMALL).results["mean"][0]


def test_a_stored_comparison_yields_to_an_edit_of_what_a_fit_opened():
    write({"model.py": signed_model("int(open('sign.txt').read())"), "sign.txt": "+1"})
    before = compared_mean()
    write({"sign.txt": "-1"})
    assert compared_mean() != before


def test_a_stored_comparison_yields_to_a_forced_fit():
    unseen = "int(subprocess.check_output('cat sign.*', shell=True))"  # nothing can tell that this has changed
    write({"model.py": signed_model(unseen, "import subprocess"), "sign.txt": "+1"})
    before = compared_mean()
    write({"sign.txt": "-1"})
    forced = bench.run(algorithm="model.py:Signed", force=True, **SMALL).metrics["ndcg@10"]
    assert compared_mean() == pytest.approx(forced) != before
