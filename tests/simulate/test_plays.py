import numpy as np
import pytest

import graphbandits as gb


def counts(plays):
    return plays["share"] * (plays["last_round"] - plays["first_round"] + 1)


@pytest.mark.parametrize("delay", [0, 3])
def test_the_plays_are_those_behind_the_regret(delay):
    gaps = {"a": 0.3, "b": 0.0, "c": 0.2}
    env = gb.envs.Bernoulli(gaps, gb.graphs.ordered(3).with_arms(list(gaps)))
    results = gb.compare([gb.Exp3(), gb.Uniform()], env, 1003, 6, delay=delay, checkpoints=7)
    plays = results.plays(runs=4, periods=7)
    paid = counts(plays) * plays["arm"].map(gaps)
    by_period = paid.to_numpy(float).reshape(2, 7, 3).sum(axis=2)
    assert by_period.cumsum(axis=1) == pytest.approx(results.regret[:, :4].mean(axis=1))
    assert plays["arm"].tolist()[:3] == ["b", "c", "a"]


def test_many_arms_are_grouped_by_rank():
    env = gb.envs.Bernoulli(np.linspace(1, 0, 100_000), gb.graphs.bandit(100_000))
    plays = gb.compare([gb.Fixed(99_999), gb.Fixed(0)], env, 10, runs=1).plays(periods=1)
    best, worst = (each for _, each in plays.groupby("learner", sort=False))
    assert (len(best), best["arms"].sum(), best["arms"].is_monotonic_increasing) == (
        20,
        100_000,
        True,
    )
    assert best[["arm", "share"]].iloc[0].tolist() == [99_999, 1]
    assert (worst["arm"].iloc[-1].endswith(" to 100,000"), worst["share"].iloc[-1]) == (True, 1)


def test_without_means_the_arms_played_most_get_rows():
    env = gb.envs.Custom(lambda t, past, rng: np.zeros(30), gb.graphs.bandit(30))
    plays = gb.compare([gb.Fixed(17), gb.Uniform()], env, 40, 2).plays(periods=1, most_rows=3)
    assert plays["arm"].tolist()[0:3:2] == [17, "28 others"]
    assert plays.groupby("learner")["share"].sum().tolist() == pytest.approx([1, 1])


def test_amounts_are_grouped_with_their_neighbours():
    env = gb.envs.Replay(gb.problems.Stock(range(1000), 5, 3), [400] * 20)
    plays = gb.compare([gb.Fixed(400), gb.Fixed(415)], env).plays(periods=1, most_rows=10)
    assert plays.query("share > 0")["arm"].tolist() == ["400 to 401", "414 to 415"]
    assert plays["arm"].tolist()[0:10:9] == ["416 to 999", "0 to 399"]


def test_a_route_counts_each_of_its_roads():
    env = gb.envs.Routing(gb.graphs.street_grid(3, 3), (0, 0), (2, 2))
    results = gb.compare(gb.FollowMap(), env, 10, runs=1)
    plays = results.plays(periods=1)
    times = dict(zip(env.problem.roads, env.mean_losses))
    assert plays["share"].tolist() == [1] * 4
    best = env.mean_losses[env.problem.cheapest(env.mean_losses)].sum()
    assert sum(map(times.get, plays["arm"])) - best == pytest.approx(results.regret[0, 0, -1] / 10)


def test_items_are_ranked_by_each_runs_person():
    env = gb.envs.Ratings(gb.graphs.grid(1, 3), [[3, 2, 1], [1, 2, 3]])
    results = gb.compare(gb.Fixed(0), env, 5, runs=10)
    liked = np.mean(results.regret[0, :, -1] == 0)
    assert 0 < liked < 1
    assert results.plays(periods=1)["share"].tolist() == pytest.approx([liked, 0, 1 - liked])
