"""Off-policy estimates: by hand, on Open Bandit, and in simulations with a known truth."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from bench.online.offpolicy import reward_model
from perf.offpolicy_coverage import WORLDS, World, analysis_of, coverage

LOG = pd.DataFrame(
    {
        "user": list("uuvvww"),
        "item": list("ABBAAB"),
        "position": [1, 2, 1, 2, 1, 2],
        "click": [1, 0, 1, 1, 0, 0],
        "propensity": [0.5, 0.25, 0.4, 0.8, 0.5, 0.25],
    }
)
EVEN = pd.DataFrame({"item": list("AB"), "probability": [0.25, 0.75]})
WEIGHTED = {"estimators": ["ips", "snips"]}


def values(log, policy, **keys):
    return {row.estimator: row.value for row in analysis_of(log, policy, **WEIGHTED | keys).estimates}


def test_a_hand_calculation():
    weights = np.array([0.5, 3, 1.875, 0.3125, 0.5, 3])
    analysis = analysis_of(LOG, EVEN, **WEIGHTED)
    assert [row.value for row in analysis.estimates] == pytest.approx([2.6875 / 6, 2.6875 / weights.sum()])
    (found,) = analysis.diagnostics
    assert (found.largest_weight, found.mean_weight) == pytest.approx((3, weights.mean()))
    assert found.effective_sample_size == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    assert analysis.tests[0].difference == pytest.approx(2.6875 / 6 - 0.5)


@pytest.mark.parametrize(
    "lists",
    [
        {"item": list("AB"), "rank": [1, 2]},
        {"item": list("AB"), "position": [1.0, 2.0], "probability": 1},
        {"user": list("uuvvww"), "item": list("ABABAB"), "rank": [1, 2] * 3},
        {"user": list("uuvvww"), "item": list("ABABAB"), "score": [0.9, 0.1] * 3},
        {"user": list("uvw"), "items": [list("AB")] * 3},
    ],
)
def test_the_ranks_of_lists_are_the_positions(lists):
    assert values(LOG, pd.DataFrame(lists)) == pytest.approx({"ips": 2 / 6, "snips": 2 / 12})


def test_a_policy_may_depend_on_the_user():
    policy = pd.DataFrame({"user": list("uvw"), "item": list("ABA"), "probability": 1})
    assert values(LOG, policy)["ips"] == pytest.approx((2 + 2.5) / 6)


def test_spelling_and_order_change_nothing():
    log = LOG.assign(click=LOG["click"].map({0: "no", 1: "Yes"}))[::-1]
    log.columns = ["User ID", "item_id", "Slot", "Clicked", "propensity_score"]
    assert values(log, EVEN[::-1]) == pytest.approx(values(LOG, EVEN))


@pytest.mark.parametrize(
    ("log", "policy", "message"),
    [
        (LOG.assign(propensity=[0.5, 0.5, 0, 1, 1, 1]), EVEN, "log.csv, line 4: .* is no propensity"),
        (LOG.assign(propensity=[0.5, 1.2, 1, 1, 1, 1]), EVEN, "log.csv, line 3: .* is no propensity"),
        (LOG, EVEN.assign(probability=0.4), r"policy.csv, line 2: .* add up to 0.8"),
        (LOG, EVEN.assign(probability=[-1, 2]), "policy.csv, line 2: .* is no probability"),
        (LOG, EVEN.assign(item="A"), "policy.csv, line 3: .* comes twice"),
        (LOG, EVEN.assign(item=list("AC")), "puts 75% of its probability where the log has none.* 'C'"),
        (LOG[:5], EVEN.assign(user="u"), "60.0% of the impressions .* user 'v'"),
        (LOG.drop(columns="user"), EVEN.assign(user="u"), "depends on the user"),
        (LOG.assign(position=LOG["position"] - 1), EVEN.drop(columns="probability").assign(rank=[1, 2]), "from 1"),
        (LOG.assign(propensity=1), EVEN, "puts 50% of its probability"),
        (LOG, EVEN.drop(columns="probability"), "needs a column 'probability'"),
    ],
)
def test_bad_input_is_refused(log, policy, message):
    log.to_csv("log.csv", index=False)
    policy.to_csv("policy.csv", index=False)
    with pytest.raises(bench.InputError, match=message):
        analysis_of("log.csv", "policy.csv")


def test_what_a_user_could_never_have_got_is_unsupported_though_others_got_it():
    log = pd.DataFrame({"user": list("uuvv"), "item": list("ABBC"), "click": 1, "propensity": 0.5})
    with pytest.raises(bench.InputError, match=r"puts 12.5% of"):
        analysis_of(log, EVEN)


@pytest.mark.parametrize("items", ["BC", "BB"])
def test_a_sum_of_one_proves_nothing_where_a_users_chances_vary(items):
    log = pd.DataFrame({"user": list("uuvvww"), "item": list("ABAC" + items), "click": 1})
    log["propensity"] = [0.5, 0.5, 0.5, 0.5, 0.6, 0.7]
    assert analysis_of(log, EVEN, **WEIGHTED).diagnostics[0].unsupported_share == 0


def test_a_bound_holds_whatever_the_unsupported_part_earns():
    log = World().log(0)
    supported = pd.DataFrame({"item": [0, 1], "probability": 0.5})
    half_new = pd.DataFrame({"item": [0, 1, 99], "probability": [0.25, 0.25, 0.5]})
    whole, bounded = (analysis_of(log, one, unsupported="bound", **WEIGHTED) for one in (supported, half_new))
    for of_whole, row in zip(whole.estimates, bounded.estimates, strict=True):
        assert (row.value, row.low, row.high) == pytest.approx(
            (of_whole.value / 2, of_whole.low / 2, of_whole.high / 2 + 0.5)
        )
    assert bounded.diagnostics[0].unsupported_share == 0.5 and bounded.tests[0].p is None


def test_wrong_propensities_are_noticed():
    world = World(skew=10)
    right, wrong = world.log(0), world.log(0).assign(propensity=1 / 8)
    found = [analysis_of(log, world.policy, **WEIGHTED).diagnostics[0].mean_weight_is_off for log in (right, wrong)]
    assert found == [False, True]


@pytest.mark.parametrize(
    ("feature", "message"), [("click", "only once"), ("price", "describes the item"), ("grop", "group")]
)
def test_features_that_cannot_serve_are_refused(feature, message):
    log = World().log(0)
    with pytest.raises(bench.InputError, match=message):
        analysis_of(log.assign(price=log["item"] * 2.5), World().policy, features=[feature])


@pytest.mark.slow
@pytest.mark.parametrize("name", WORLDS)
def test_intervals_cover_the_truth(name):
    assert coverage(WORLDS[name], 100, **WEIGHTED).min() >= 0.9


@pytest.mark.slow
def test_the_intervals_that_need_a_reward_model_cover_the_truth():
    """Each draw fits that model, so the worlds are pooled. perf.offpolicy_coverage takes each with 200 draws."""
    shares = pd.DataFrame([coverage(world, 10, estimators=["dm", "dr"]) for world in WORLDS.values()])
    assert shares.mean().min() >= 0.9


@pytest.mark.slow
def test_equal_policies_are_seldom_called_different():
    world = World(skew=30, rate=0.02)
    # The two groups' chances add up to a line, so both policies earn its middle.
    policies = {
        "a": pd.DataFrame({"item": [0, 7], "probability": 0.5}),
        "b": pd.DataFrame({"item": [3, 4], "probability": 0.5}),
    }
    tests = [analysis_of(world.log(seed), policies, estimators=["ips"]).tests[-1] for seed in range(100)]
    assert sum(test.p < 0.05 for test in tests) <= 7


def confounded_log(seed):
    """Each group mostly gets the items that it likes, so a model without the group overrates every item."""
    generator = np.random.default_rng(seed)
    group, is_liked = generator.integers(2, size=20_000), generator.random(20_000) < 0.85
    item = np.where(is_liked, group, 1 - group) * 2 + generator.integers(2, size=20_000)
    click = generator.random(20_000) < np.where(is_liked, 0.5, 0.1)
    return pd.DataFrame({"item": item, "click": click, "propensity": np.where(is_liked, 0.425, 0.075), "group": group})


@pytest.mark.slow
@pytest.mark.parametrize("most_predictions", [10**6, 1])
@pytest.mark.parametrize(("wrong", "biased"), [("model", "dm"), ("propensities", "ips")])
def test_doubly_robust_is_unbiased_when_one_half_is_wrong(wrong, biased, most_predictions, monkeypatch):
    monkeypatch.setattr(reward_model, "_MOST_PREDICTIONS", most_predictions)
    policy, found = pd.DataFrame({"item": range(4), "probability": 0.25}), []
    for seed in range(5):
        log = confounded_log(seed)
        keys = {"estimators": None} if wrong == "model" else {"estimators": None, "features": ["group"]}
        found.append(values(log if wrong == "model" else log.assign(propensity=0.25), policy, **keys))
    means = pd.DataFrame(found).mean()
    assert means["dr"] == pytest.approx(0.3, abs=0.005) and means[biased] > 0.4


@pytest.mark.slow
def test_the_reward_model_takes_many_items():
    generator = np.random.default_rng(0)
    item = generator.integers(400, size=20_000)
    log = pd.DataFrame({"item": item, "reward": item % 2 * 10 + generator.normal(size=20_000), "propensity": 1 / 400})
    policy = pd.DataFrame({"item": range(1, 400, 2), "probability": 1 / 200})
    assert values(log, policy, estimators=["dm"])["dm"] == pytest.approx(10, abs=0.1)


@pytest.mark.slow
def test_open_bandit(real_data, cli):
    folder = real_data / "open-bandit"
    document = cli("offpolicy", f"log={folder}/random.csv.gz", f"policy={folder}/bts_policy.csv", "format=json").json
    by_name = {row["estimator"]: row for row in document["estimates"]}
    assert (round(by_name["ips"]["value"], 6), round(by_name["snips"]["value"], 6)) == (0.004553, 0.004776)
    assert len(by_name) == 4 and all(row["low"] < 0.0042 < row["high"] for row in by_name.values())


@pytest.mark.slow
def test_a_run_is_recorded_and_reported(stored):
    world = World(rows=20_000)
    same = pd.DataFrame({"item": range(8), "probability": world.logging})
    result = bench.offpolicy(log=world.log(0), policy={"<new>": world.policy, "same": same}, features=["group"])
    tests = result.tests.query("estimator == 'ips'").set_index(["a", "b"])["p_adjusted"].tolist()
    assert tests[0] < 0.05 and tests[1] == 1 and result.read_first == "dr"
    (run,) = stored(kind="offpolicy")
    assert run.values["ips/same"] == pytest.approx(world.log(0)["click"].mean()) and "estimates.png" in run.checksums
    page = Path(bench.write_report().path).read_text()
    assert "&lt;new&gt; would earn" in page and 'id="metric-snips"' in page
