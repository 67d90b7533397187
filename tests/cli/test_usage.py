import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bench.commands import COMMANDS
from tests.helpers import ROOT


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rnu", "Did you mean 'run'"),
        ("run algorithm=bprr", "Did you mean 'bpr'"),
        ("run dataset=ml100k", "Did you mean 'ml-100k'"),
        ("run sede=1", "Did you mean 'seed'"),
        ("run split.sede=1", "Did you mean 'seed'"),
        ("run algorithm=als algorithm.factor=3", "Did you mean 'factors'"),
        ("run algorithm=als algorithm.factors=0", "algorithm.factors='0' should be greater than or equal to 1"),
        ("run algorithm=als algorithm.seed=1", "gets its seed from the run"),
        ("run algorithm=my_model.py", "as in my_model.py:MyModel"),
        ("run algorithm=missing.py:Model", "No such file: missing.py"),
        ("run metrics=[ndgc]", "Did you mean 'ndcg'"),
        ("run metrics=rmse dataset=ratings.csv", "rmse needs predicted ratings"),
        ("run convention=papr", "Did you mean 'paper'"),
        ("run k=0", "k='0' should be greater than or equal to 1"),
        ("run k=10001", "should be less than or equal to 10000"),
        ("run k=true", "should be a number"),
        ("run seed=-1", "should be greater than or equal to 0"),
        ("run split.test_share=1.5", "split.test_share='1.5' should be less than 1"),
        ("run split.validation=2", "should be less than 1"),
        ("run seed=1,2", "several values: add -m"),
        ("compare algorithms=ease,als", "several values: write a list as 'algorithms=[ease,als]'."),
        ("run dataset=missing.csv", "No such file: missing.csv"),
        ("run seed", "not of the form key=value"),
        ("run k=[1", "cannot be read"),
        ("run format=xml", "Unknown format"),
        ("run device=gpu", "Unknown device"),
        ("run device=cuda:99", "device=cuda:99 is not there"),
        ("run --dataset ratings.csv", "Settings are written as key=value, as in dataset=VALUE"),
        ("run", "ml-100k.zip is not on disk"),
        ("run dataset=file", "dataset.path=FILE"),
        ("run dataset=amazon-photo", "is a graph"),
        ("run dataset=amazon-reviews dataset.category=Musical_Instrument", "Did you mean 'Musical_Instruments'"),
        ("run dataset=tiny.csv split=leave_last_out algorithm=ncf algorithm.patience=2", "needs a validation part"),
        ("run dataset=ratings.csv relevance_threshold=9", "leaves nothing relevant"),
        ("run dataset=ratings.csv workspace=ratings.csv", "is a file, not a folder"),
        ("run -m dataset=ratings.csv algorithm=popularity,als algorithm.factors=2", "Unknown setting of popularity"),
        ("reproduce tables=[11]", "Unknown table '11'"),
        ("reproduce algorithms=[sarr]", "Did you mean 'sar'"),
        ("reproduce algorithm=sar", "Did you mean 'algorithms'"),
        ("reproduce tables=[7] algorithms=[sar]", "No cell lies in"),
        ("compare", "algorithms must be given"),
        ("compare algorithms=[ease,ease]", "listed twice"),
        ("compare algorithms=[ease,als] reference=easy", "Did you mean 'ease'"),
        ("tune algorithm=popularity", "has nothing to tune"),
        ("tune -m dataset=ratings.csv algorithm=ease,popularity", "has nothing to tune"),
        ("run executor.workers=2", "need executor=dask"),
        ("evaluate truth=ratings.csv", "Give recommendations=FILE"),
        ("abtest path=ratings.csv variant=arm", "has no column 'arm'"),
        ("similarity dataset=ml-100k", "needs a graph"),
        ("report workspace=nowhere", "holds no runs"),
        ("check", "algorithm must be given"),
    ],
)
def test_bad_input_gets_one_short_message_before_any_run(cli, workspace, arguments, message):
    Path("tiny.csv").write_text("user,item,timestamp\nu,A,1\nu,B,2\nv,B,1\nv,A,2\n")  # leaves no row for validation
    before = (workspace / "mlflow.db").read_bytes()
    finished = cli(*arguments.split(), status=2)
    assert message in finished.err and finished.err.count("\n") == 1 and finished.out == ""
    assert (workspace / "mlflow.db").read_bytes() == before


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_every_key_of_the_config(cli, command):
    config = yaml.safe_load(cli(command, "--cfg", "job").out)
    help_text = cli(command, "--help").out
    assert [key for key in config if f"{key}:" not in help_text and f"{key}=" not in help_text] == []


def test_overrides_reach_the_config(cli):
    overrides = ("algorithm.factors=8", "algorithm=bpr", "+split.seed=${seed}", "seed=7", "dataset.path=a=b, é.csv")
    config = yaml.safe_load(cli("run", *overrides, "--cfg").out)
    assert (config["algorithm"]["factors"], config["algorithm"]["epochs"], config["split"]["seed"]) == (8, 200, 7)
    assert (config["dataset"]["name"], config["dataset"]["path"]) == ("file", "a=b, é.csv")


def test_a_sweep_prints_each_config(cli):
    configs = yaml.safe_load_all(cli("run", "-m", "seed=range(3)", "--cfg").out)
    assert [config["seed"] for config in configs] == [0, 1, 2]


def test_a_bare_cfg_leaves_the_next_override_alone(cli):
    assert yaml.safe_load(cli("run", "--cfg", "seed=7").out)["seed"] == 7


def test_commands_that_only_describe_import_nothing_heavy():
    script = "import sys; from bench.cli.main import main; main(['list']); main(['run', '--help']); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert "ndcg@k" in output
    assert {"numpy", "pandas", "mlflow", "torch"}.isdisjoint(output.splitlines()[-1].split())


def test_data_describes_a_file(cli):
    Path("small.csv").write_text("user,item,date\nu,A,2024-01-01\nu,B,2024-01-02\nu,C,2024-01-03\nv,D,2024-01-04\n")
    facts = cli("data", "dataset=small.csv", "split=global_time", "format=json").json
    expected = {
        "rows": 4,
        "density": 0.5,
        "last_date": "2024-01-04",
        "cold_users": 1,
        "cold_items": 1,
        "mean_rating": None,
    }
    assert expected.items() <= facts.items()


@pytest.mark.slow
def test_data_lists_the_published_files(cli):
    assert "ml-32m.zip" in cli("data").out
