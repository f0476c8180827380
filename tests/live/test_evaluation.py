import numpy as np
import pandas as pd
import pytest
from helpers import benchmark, loss_table, play
from problem_cases import CASES

import graphbandits as gb
from graphbandits.live.evaluation.methods import lower_bound

SHOWN = benchmark("evaluation")
ORDERED = gb.graphs.ordered(4)
WEIGHTED = ["ips", "snips", "dr"]
CHANCES = np.array([0.4, 0.3, 0.2, 0.1])


def logged(rounds=400):
    rng = np.random.default_rng(0)
    return rng.choice(4, rounds, p=CHANCES), rng.random((rounds, 4))


@pytest.mark.parametrize("graph", [gb.graphs.bandit(4), ORDERED, gb.graphs.full(4)], ids=str)
def test_the_estimators_are_as_written(graph):
    arms, rewards = logged()
    policy, edges = np.array([0, 0.25, 0.75, 0]), graph.to_matrix().toarray()
    weights = edges[arms] / (CHANCES @ edges)
    doubly, totals, counts = [], np.full(4, 0.5), np.ones(4)
    for seen, weight, reward in zip(edges[arms], weights, rewards):
        guess = totals / counts
        doubly.append(policy @ (guess + weight * (reward - guess)))
        totals, counts = totals + seen * reward, counts + seen
    terms = (weights * rewards) @ policy
    found = gb.evaluate(
        {"arm": arms, "rewards": rewards},
        graph,
        dict(enumerate(policy)),
        method=WEIGHTED,
        logging=dict(enumerate(CHANCES)),
        reward_range=(0, 1),
    )
    expected = [terms.mean(), terms.sum() / (weights @ policy).sum(), np.mean(doubly)]
    assert found.estimate.tolist() == pytest.approx(expected)
    assert ((found.low < 0.5) & (found.high > 0.5)).all()


def test_the_played_arms_probability_alone_gives_plain_weighting():
    arms, rewards = logged()
    log = pd.DataFrame({"arm": arms, "probability": CHANCES[arms]})
    for arm in range(4):
        log[f"reward_{arm}"] = np.where(arm <= arms, rewards[:, arm], np.nan)
    found = gb.evaluate(log, ORDERED, 1, method="ips", reward_range=(0, 1))
    assert found.estimate.item() == pytest.approx(np.mean((arms == 1) * rewards[:, 1] / 0.3))


def test_an_interval_may_be_watched_as_the_log_grows():
    rng, misses = np.random.default_rng(0), 0
    for _ in range(60):
        terms = (rng.random(400) < 0.3) * (rng.random(400) < 0.7) / 0.3
        misses += any(lower_bound([(terms[:n], 0)], 0.1) > 0.7 for n in range(10, 400, 10))
    assert misses <= 6
    assert lower_bound([(terms, 0)], 0.1) > 0.4


@pytest.mark.parametrize("case", SHOWN["CASES"], ids=lambda case: case.__name__)
def test_intervals_cover_the_truth(case):
    assert all(covered >= 0.9 for covered, _, _ in SHOWN["coverage"](case, 20).values())


def test_side_observations_halve_the_width():
    assert SHOWN["width_ratios"](2000, 1).max() < 0.5


def test_it_says_when_the_log_cannot_answer():
    arms, rewards = logged()
    log = {"arm": np.minimum(arms, 1), "rewards": rewards}
    found = gb.evaluate(
        log, ORDERED, [0, 3], method="dr", logging={0: 0.4, 1: 0.6}, reward_range=(0, 1)
    )
    assert found.estimate.isna().tolist() == [False, True]
    assert (found.low[1], found.high[1]) == (0, 1)
    assert "100.0% of this policy's choices had no chance" in found.note[1]
    found = gb.evaluate(log, ORDERED, [0, 3], method=["ips", None])
    assert found.estimate.isna().tolist() == [True, False, True, True]
    assert "no probabilities" in found.note[0]
    assert "never observed 3" in found.note[3]
    assert "No decision has an outcome" in gb.Agent(CASES["stock"].problem).evaluate(2).note.item()


def misleading_log(kind):
    """Arm 1 earns 0.5 in each."""
    rng, rounds = np.random.default_rng(0), 2000
    is_good, coin, luck = np.arange(rounds) % 2 == 0, rng.random(rounds), rng.random(rounds)
    if kind == "no chance in one context":
        log = {"arm": np.where(coin < 0.5, 0, 2 - is_good), "probability": np.full(rounds, 0.5)}
    elif kind == "often not delivered":
        drawn = rng.integers(2, size=rounds)
        log = {"arm": drawn, "played": drawn | (coin < 0.6), "probability": np.full(rounds, 0.5)}
    elif kind == "a zero in one context":
        log = {"arm": is_good & (coin < 0.5), "probability_1": is_good / 2}
        log |= {"arm": log["arm"].astype(int), "probability_0": 1 - is_good / 2}
    else:
        is_good = np.arange(rounds) < rounds / 2
        log = {"arm": ((coin < 0.9) == is_good).astype(int)}
    return log | {"reward": (luck < np.where(is_good, 0.9, 0.1)).astype(float)}


@pytest.mark.parametrize(
    "kind", ["no chance in one context", "often not delivered", "a zero in one context", "drift"]
)
def test_a_misleading_log_gets_no_confident_answer(kind):
    found = gb.evaluate(
        misleading_log(kind), gb.graphs.bandit(3), 1, method=[None, *WEIGHTED], reward_range=(0, 1)
    )
    assert ((found.low < 0.5) & (found.high > 0.5)).all()
    assert not (abs(found.estimate - 0.5) > 0.1).any()
    assert found.note.str.len().all()


def test_a_log_of_only_the_played_arms_reward_has_no_side_observations():
    arms, rewards = logged()
    log = {"arm": arms, "reward": rewards[:, 0]}
    found = gb.evaluate(log, ORDERED, 0, method="ips", logging=dict(enumerate(CHANCES)))
    assert found.estimate.item() == pytest.approx(np.mean((arms == 0) * rewards[:, 0] / 0.4))


def test_a_level_that_only_busy_days_saw_gets_no_estimate():
    demand = np.tile([2, 2, 2, 8], 100)
    log = {"arm": np.tile([2, 2, 3, 8], 100), "sold": demand}
    found = gb.evaluate(log, gb.problems.Stock(range(9), 5, 3), range(2, 9, 6))
    assert found.estimate.tolist() == pytest.approx([4, np.nan], nan_ok=True)
    assert found.low[1] < np.mean(5 * demand - 24) < found.high[1]


def test_sales_are_not_taken_for_demand():
    demand = np.random.default_rng(0).integers(0, 12, 1000)
    log = {"arm": [5] * 1000, "sold": np.minimum(demand, 5)}
    found = gb.evaluate(log, gb.problems.Stock(range(9), 5, 3), [4, 8])
    truth = [np.mean(5 * np.minimum(demand, level) - 3 * level) for level in (4, 8)]
    assert found.estimate.tolist() == pytest.approx([truth[0], np.nan], nan_ok=True)
    assert found.low[1] < truth[1] < found.high[1]
    assert "cannot say more" in found.note[1]


@pytest.mark.parametrize("name", CASES)
def test_the_bounds_hold_every_true_payoff(name):
    from graphbandits.live.evaluation.rounds import rounds_from

    case = CASES[name]
    agent, values = gb.Agent(case.problem, gb.Uniform(), seed=0), case.history(80)
    for value in values:
        decision = agent.choose()
        agent.update(decision, **case.outcome(decision.arm, value))
    rounds = rounds_from(agent._log.runner.spec, agent._log.records())
    truth = np.array([[case.payoff(arm, value) for arm in agent.graph.arms] for value in values])
    least, most = rounds.bounds
    assert ((least <= truth + 1e-9) & (truth - 1e-9 <= most)).all()
    assert ((rounds.floors <= least) & (most <= rounds.tops)).all()
    seen = ~np.isnan(rounds.seen)
    assert rounds.seen[seen] == pytest.approx(truth[seen].astype(float))


@pytest.mark.parametrize("ending", [".csv", ".parquet"])
def test_an_export_gives_what_the_store_gives(tmp_path, ending):
    agent = gb.Agent(ORDERED, gb.Exp3IX(), seed=0, store=tmp_path / "a.db")
    play(agent, loss_table(100, 4))
    agent.update(agent.choose(available=[2, 3]), played=0, losses={0: 0.5})
    agent.choose()
    agent.export(path := tmp_path / f"log{ending}")
    log = pd.read_csv(path) if ending == ".csv" else pd.read_parquet(path)
    ours = agent.evaluate(method=WEIGHTED)
    pd.testing.assert_frame_equal(
        ours, gb.evaluate(log, ORDERED, method=WEIGHTED, loss_range=(0, 1))
    )
    assert (ours.rounds[0], ours.attrs["without_outcome"]) == (100, 1)


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"probability": [0.5, 0]}, {}, "row 1: .* probability 0, but"),
        ({"probability": [1.2, 1]}, {}, "probability 1.2"),
        ({"probability": [0.5, 0.5]}, {"logging": "uniform"}, "disagree"),
        ({"probabilities": np.full((2, 4), 0.3)}, {}, "do not add up to 1"),
        ({"reward": [0.5, 2]}, {"reward_range": (0, 1)}, "row 1: the reward of 1"),
        ({"reward": ["a", 2]}, {}, "must hold numbers"),
        ({"loss": [1, 2]}, {}, "either rewards or losses"),
        ({"arm": [0, 7]}, {}, "unknown arm 7"),
        ({"arm": [0]}, {}, "differ in length"),
        ({}, {"policy": {0: 0.5}}, "must add up to 1"),
        ({}, {"method": "magic"}, "must be one of"),
    ],
)
def test_bad_logs(columns, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        gb.evaluate({"arm": [0, 1], "reward": [0.5, 0.5], **columns}, ORDERED, **options)
