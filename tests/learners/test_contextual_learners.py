"""The learners with features, against plain transcriptions and known answers."""

import math
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import answer, dense
from river import compose, linear_model, naive_bayes, preprocessing
from scipy import optimize, stats
from sklearn.linear_model import LogisticRegression, SGDRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import graphbandits as gb
from graphbandits import graphs
from graphbandits.learners.base import Setting
from graphbandits.learners.contextual.encoder import new_encoder
from graphbandits.learners.contextual.spreading import new_action_solver

RANDOM = graphs.erdos_renyi(6, 0.3, seed=1)
EXAMPLES = Path(__file__).parents[2] / "examples"


def spread(graph, losses, gamma, closed_forms=False):
    spreader = new_action_solver(Setting(graph), closed_forms)
    spreader.spread(graph.edges, np.array(losses, float), float(gamma))
    assert spreader.chances.sum() == pytest.approx(1)
    assert spreader.chances.min() >= 0
    return spreader.chances


def worst_cases(p, matrix, losses, gamma):
    """γ dec against each arm, as the paper writes it."""
    seen = np.maximum(matrix.T @ p, 1e-100)
    return gamma * (p @ losses - losses) + ((p - np.eye(len(p))) ** 2 / seen).sum(axis=1)


def inverse_gaps(gaps):
    return 1 / (optimize.brentq(lambda v: (1 / (v + gaps)).sum() - 1, 0.5, len(gaps) + 1) + gaps)


def projected(point):
    """The nearest distribution. On a complete graph it is the leader only if all γΔ ≥ 2."""
    shift = optimize.brentq(lambda c: np.maximum(point + c, 0).sum() - 1, -1, 1e4)
    return np.maximum(point + shift, 0)


@pytest.mark.parametrize("gamma", [1, 10, 1000])
def test_the_solver_finds_the_known_minimisers(gamma):
    losses, x = np.array([0.5, 0.2, 0.9, 0.35]), 0.3 * gamma
    for graph, predicted, expected in (
        (graphs.full(4), losses, projected(-gamma * losses / 2)),
        (graphs.bandit(4), losses, inverse_gaps(gamma * (losses - 0.2))),
        (graphs.apple_tasting(), [0.5, 0.2], [2 / (4 + x)]),
        (graphs.apple_tasting(), [0.2, 0.5], [2 / (4 - x) if x < 2 else 1]),
        (graphs.loopless_clique(2), [0.5, 0.2], [2 / (2 + x + math.hypot(x, 2))]),
    ):
        found = spread(graph, predicted, gamma)[: len(expected)]
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("seed", range(24))
def test_scipy_finds_nothing_better_than_the_solver(seed):
    rng = np.random.default_rng(seed)
    arms, gamma = rng.integers(2, 9), 10 ** rng.uniform(0, 3)
    matrix = np.maximum(rng.random((arms, arms)) < 0.3, np.eye(arms)[rng.permutation(arms)])
    weights = "probability" if seed % 3 == 0 else None
    matrix *= rng.uniform(0.1, 1, matrix.shape) if weights else 1
    losses = rng.random(arms)
    ours = spread(gb.Graph(matrix, self_loops=False, weights=weights), losses, gamma)
    value = worst_cases(ours, matrix, losses, gamma).max()
    for start in (ours, np.full(arms, 1 / arms)):
        theirs = optimize.minimize(
            lambda x: x[-1],
            [*start, worst_cases(start, matrix, losses, gamma).max()],
            method="SLSQP",
            bounds=[(1e-9, 1)] * arms + [(None, None)],
            constraints=[
                {"type": "eq", "fun": lambda x: x[:-1].sum() - 1},
                {
                    "type": "ineq",
                    "fun": lambda x: x[-1] - worst_cases(x[:-1], matrix, losses, gamma),
                },
            ],
        ).x[:-1]
        rival = worst_cases(theirs / theirs.sum(), matrix, losses, gamma).max()
        assert value <= rival + 1e-5 * (1 + rival)


def independent_set_form(matrix, gaps):
    taken = []
    for arm in np.argsort(gaps, kind="stable"):
        if not matrix[taken, arm].any():
            taken.append(arm)
    p = np.zeros(len(gaps))
    p[taken[1:]] = 1 / (len(taken) + gaps[taken[1:]])
    p[taken[0]] = 1 - p.sum()
    return p


@pytest.mark.parametrize("seed", range(10))
def test_the_closed_forms(seed):
    losses = np.random.default_rng(seed).random(12).round(1)
    gaps, (leader, second) = 20 * (losses - losses.min()), np.argsort(losses, kind="stable")[:2]
    each, share = np.eye(12), 1 / (2 + gaps[second])
    tails = np.maximum.accumulate(1 / (1 + gaps[::-1]))
    heads = np.maximum.accumulate(1 / (1 + gaps))
    social = graphs.barabasi_albert(12, 2, seed=seed)
    for graph, expected in (
        (graphs.full(12), each[leader]),
        (graphs.loopless_clique(12), (1 - share) * each[leader] + share * each[second]),
        (graphs.ordered(12), np.diff(tails, prepend=0)[::-1]),
        (graphs.ordered(12, upward=True), np.diff(heads, prepend=0)),
        (social, independent_set_form(dense(social), gaps)),
    ):
        np.testing.assert_allclose(spread(graph, losses, 20, True), expected, atol=1e-12)
    taste = 1 if losses[0] <= losses[1] else 2 / (4 + 20 * (losses[0] - losses[1]))
    assert spread(graphs.apple_tasting(), losses[:2], 20, True)[0] == pytest.approx(taste)
    mirrored = gb.Graph([[0, 0], [1, 1]], self_loops=False)
    assert spread(mirrored, losses[1::-1], 20, True)[1] == pytest.approx(taste)


def test_a_large_graph_gets_a_cover_with_a_small_objective():
    losses, gamma = np.random.default_rng(0).random(400), 10_000
    for graph, most in (
        (graphs.erdos_renyi(400, 0.2, seed=0), 60),
        (graphs.revealing_action(400), 5 * math.sqrt(gamma)),
    ):
        assert worst_cases(spread(graph, losses, gamma), dense(graph), losses, gamma).max() < most


class Ridge:
    """Batch ridge regression for each arm, on the encoder's numbers."""

    def __init__(self, arms, features, ridge=1.0):
        self.encoder = new_encoder(features)
        self.a = np.tile(ridge * np.eye(1 + features), (arms, 1, 1))
        self.b = np.zeros((arms, 1 + features))

    def predict(self, context):
        x = np.ones(1 + len(context))
        self.encoder.encode(context, x[1:], np.zeros(len(context) + 4))
        gains = np.linalg.solve(self.a, x)
        return x, (gains * self.b).sum(axis=1), np.sqrt(gains @ x)

    def learn(self, x, arms, losses):
        for arm in arms:
            self.a[arm] += np.outer(x, x)
            self.b[arm] += x * losses[arm]


def beside_ridge(learner, delay, rounds=300, ridge=1.0):
    """Each decision, with the transcription's means and widths."""
    rng, model, waiting = np.random.default_rng(0), Ridge(6, 3, ridge), []
    agent, weights = gb.Agent(RANDOM, learner, features=3, seed=0), rng.normal(size=(3, 6))
    for context in rng.normal(size=(rounds, 3)):
        x, means, widths = model.predict(context)
        decision = agent.choose(context)
        yield decision, means, widths
        waiting.append((decision, x, stats.norm.cdf(context @ weights + rng.normal(size=6))))
        if len(waiting) > delay:
            decision, x, losses = waiting.pop(0)
            answer(agent, decision, losses)
            model.learn(x, decision.reveals, losses)


@pytest.mark.parametrize("delay", [0, 4])
def test_lin_ucb_is_optimistic_batch_ridge(delay):
    for decision, means, widths in beside_ridge(gb.LinUCB(0.7, ridge=2), delay, 1000, ridge=2):
        scores = means - 0.7 * widths
        assert scores[decision.arm] == pytest.approx(scores.min(), abs=1e-9)


def test_lin_ts_plays_each_arm_as_often_as_its_draw_is_lowest():
    rng, surplus, variance = np.random.default_rng(1), 0, 0
    for decision, means, widths in beside_ridge(gb.LinTS(2.0), 2, 2000):
        draws = rng.normal(means, 2.0 * widths, (400, 6)).argmin(axis=1)
        chances = np.bincount(draws, minlength=6) / 400
        surplus += (np.eye(6)[decision.arm] - chances)[np.argsort(means)]
        variance += (chances * (1 - chances))[np.argsort(means)]
    assert (abs(surplus) < 3.5 * np.sqrt(variance + 1)).all()


@pytest.mark.parametrize("delay", [0, 4])
def test_square_cb_reports_the_programs_answer_for_batch_ridge(delay):
    for decision, means, _ in beside_ridge(gb.SquareCBG(scale=5), delay):
        expected = spread(RANDOM, means.clip(0, 1), 5 * math.sqrt(decision.id))
        assert decision.probability == pytest.approx(expected[decision.arm], abs=1e-4)


@pytest.mark.parametrize("form", ["table", "functions"])
@pytest.mark.parametrize("graph", [RANDOM, graphs.revealing_action(6)], ids=["strong", "weak"])
def test_exp4_g_follows_its_formula_with_late_feedback(graph, form):
    rng, matrix, totals, waiting = np.random.default_rng(0), dense(graph), np.zeros(4), []
    advice, losses = rng.dirichlet([0.3] * 6, (200, 4)), rng.random((200, 6))
    experts = [lambda context, n=n: advice[int(context[0]), n] for n in range(4)]
    learner = gb.Exp4G(advice=advice) if form == "table" else gb.Exp4G(experts)
    agent = gb.Agent(graph, learner, features=1, seed=0)
    for t in range(1, 201):
        if graph.has_self_loops:
            rate = math.sqrt(math.log(4) / (graph.independence_number().lower * t))
            offset, mixing = rate / 2, 0
        else:
            mixing = (6 * math.log(4) / t) ** (1 / 3)
            offset, rate, mixing = 0, mixing**2 / 6, min(mixing, 0.5)
        weights = np.exp(-rate * totals)
        p = (1 - mixing) * weights @ advice[t - 1] / weights.sum() + mixing / 6
        decision = agent.choose([t - 1])
        assert decision.probability == pytest.approx(p[decision.arm])
        waiting.append((decision, matrix[decision.arm] * losses[t - 1] / (p @ matrix + offset)))
        if t > 3:
            decision, estimates = waiting.pop(0)
            answer(agent, decision, losses[decision.id - 1])
            totals += advice[decision.id - 1] @ estimates


def coloured(rounds=300):
    """Red favours the first arm, and blue the second."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"colour": rng.choice(["Red", "blue"], rounds), "x": rng.random(rounds)})
    losses = np.column_stack([frame["colour"] != "Red", frame["colour"] == "Red"])
    return frame, losses, graphs.bandit(2).with_arms(["first", "second"])


def final_loss(learner, env, **options):
    return gb.compare(learner, env, **{"runs": 1, "workers": 1, **options}).loss[0, :, -1].mean()


def test_every_kind_of_expert_is_followed():
    frame, losses, graph = coloured(100)
    best = np.where(losses[:, 0], "second", "first")
    counter = compose.Select("colour") | preprocessing.OneHotEncoder() | naive_bayes.BernoulliNB()
    for row, arm in zip(frame.to_dict("records"), best):
        counter.learn_one(row, arm)
    env = gb.envs.Table(losses, graph, contexts=frame)
    for expert in (
        make_pipeline(OneHotEncoder(), LogisticRegression()).fit(frame[["colour"]], best),
        counter,
        lambda row: "first" if row["colour"] == "Red" else "second",
        lambda row: {"first": 1} if row["colour"] == "Red" else {"second": 1.0, "first": 0},
        lambda row: [1, 0] if row["colour"] == "Red" else (0, 1),
    ):
        assert final_loss(gb.Exp4G([expert]), env) == 0
    assert final_loss(gb.Exp4G(advice=pd.DataFrame({"a": "first", "b": best})), env) < 15


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"experts": []}, "empty"),
        ({"experts": LogisticRegression()}, "must be a list"),
        ({"experts": [3]}, "expert 0 must be a function"),
        ({"experts": [lambda row: "third"]}, "'third', which is no arm"),
        ({"experts": [lambda row: [0.5, 0.4]]}, "must sum to 1"),
        ({"experts": [lambda row: [1, 0, 0]]}, "an arm or 2 probabilities"),
        ({"experts": [lambda row: [math.nan, 1]]}, "NaN"),
        ({"advice": [["first"]]}, "1 rows for 300 rounds"),
        ({"advice": np.ones((300, 1, 1))}, "1 probabilities for 2 arms"),
        ({"advice": ["first"]}, "a row for each round"),
    ],
)
def test_bad_advice_is_refused(options, message):
    frame, losses, graph = coloured()
    with pytest.raises((ValueError, TypeError), match=message):
        final_loss(gb.Exp4G(**options), gb.envs.Table(losses, graph, contexts=frame))


def test_an_agent_past_its_table_of_advice_says_so():
    agent = gb.Agent(graphs.full(2), gb.Exp4G(advice=[[0, 1]]))
    agent.choose()
    with pytest.raises(ValueError, match="no row for this round"):
        agent.choose()


@pytest.mark.parametrize(
    "regressor",
    [linear_model.BayesianLinearRegression(), SGDRegressor(eta0=0.2), DecisionTreeRegressor()],
    ids=["river", "partial_fit", "fit"],
)
def test_a_users_regressor_is_copied_and_learns(regressor):
    _, losses, graph = coloured(150)
    before, learner = repr(vars(regressor)), gb.SquareCBG(regressor)
    env = gb.envs.Table(losses, graph, contexts=losses[:, ::-1] * 1.0)
    assert final_loss(learner, env, delay=2, runs=2) < 25
    assert repr(vars(regressor)) == before
    assert learner.label == f"SquareCBG(regressor={type(regressor).__name__})"


@pytest.mark.parametrize("learner", [gb.SquareCBG(), gb.LinUCB(), gb.LinTS(), gb.Auto()])
def test_a_category_that_comes_late_is_learnt(learner):
    frame, losses, graph = coloured(1500)
    frame.loc[:700, "colour"], losses[:701] = "Red", [0, 1]
    assert final_loss(learner, gb.envs.Table(losses, graph, contexts=frame), runs=4) < 150


@pytest.mark.parametrize(
    "learner",
    [
        gb.SquareCBG(),
        gb.LinUCB(),
        gb.LinTS(),
        gb.Exp4G([lambda x: 5, lambda x: 15 if x[0] else 5, lambda x: 15]),
    ],
    ids=lambda learner: learner.label,
)
def test_features_beat_every_fixed_level_of_stock_with_late_feedback(learner):
    busy = np.random.default_rng(0).random(2000) < 0.5
    stock = gb.problems.Stock([0, 5, 10, 15], price=5, cost=3)
    env = gb.envs.Replay(stock, 5 + 10 * busy, busy[:, np.newaxis])
    assert -final_loss(learner, env, delay=3) > 1.5 * 10 * 2000


EACH = [gb.Auto(), gb.SquareCBG(), gb.LinUCB(), gb.LinTS(), gb.Exp4G()]


@pytest.mark.parametrize("graph", [RANDOM, graphs.ordered(6), graphs.grid(2, 3)], ids=repr)
@pytest.mark.parametrize("learner", EACH, ids=lambda learner: learner.label)
def test_the_best_of_the_arms_available_is_found(learner, graph):
    agent, rng, played = gb.Agent(graph, learner, features=1, seed=0), np.random.default_rng(0), []
    for context in rng.normal(size=(300, 1)):
        decision = agent.choose(context, available=[1, 3, 4])
        answer(agent, decision, [0, 0.9, 0, 0.2, 0.9, 0] + 0.1 * rng.random(6))
        played.append(decision.arm)
    assert set(played) <= {1, 3, 4}
    assert played[100:].count(3) > 170


@pytest.mark.parametrize("learner", EACH, ids=lambda learner: learner.label)
def test_a_store_resumes_exactly(learner, tmp_path):
    frame, losses, graph = coloured(60)
    options = {"features": list(frame), "seed": 0}
    twin = gb.Agent(graph, learner, **options)
    gb.Agent(graph, learner, store=tmp_path / "agent.db", **options).close()
    for rows in np.split(np.arange(60), 3):
        with gb.Agent.open(tmp_path / "agent.db") as kept:
            for row in rows:
                decisions = [each.choose(frame.iloc[row]) for each in (kept, twin)]
                assert decisions[0].arm == decisions[1].arm
                for agent, decision in zip((kept, twin), decisions):
                    answer(agent, decision, dict(zip(graph.arms, losses[row] * 1.0)))


def regrets(learners, env, horizon=3000, runs=6, **options):
    return gb.compare(learners, env, horizon, runs, workers=1, **options).regret[:, :, -1].mean(1)


@pytest.mark.parametrize(
    "graph",
    [
        RANDOM,
        graphs.loopless_clique(6),
        graphs.revealing_action(6),
        graphs.hidden(RANDOM),
        graphs.hidden(graphs.revealing_action(6)),
        graphs.changing_erdos_renyi(6, 0.3),
        *(
            gb.Graph(np.maximum(np.eye(6), 0.5 * dense(RANDOM)), weights=weights)
            for weights in ("probability", "signal", "precision")
        ),
    ],
    ids=repr,
)
def test_auto_uses_features_on_every_kind_of_graph(graph):
    env = gb.envs.Contextual(np.random.default_rng(0).normal(size=(3, 6)), graph, sd=0.5)
    auto, uniform = regrets([gb.Auto(), gb.Uniform()], env, delay=2)
    assert auto < uniform / (3 if graph.observability == "weak" else 6)


def linear_losses(rounds, arms, seed=0):
    rng = np.random.default_rng(seed)
    contexts = rng.normal(size=(rounds, 3))
    return contexts, contexts @ rng.normal(size=(3, arms)), rng.normal(size=(rounds, arms))


def test_auto_decides_alike_in_any_units():
    contexts, means, noise = linear_losses(400, 6)
    played = []
    for factor, shift in ((1, 0), (1e-6, 1e-3), (1e30, -1e31)):
        agent = gb.Agent(RANDOM, features=3, seed=0)
        played.append([])
        for context, losses in zip(contexts, factor * (means + noise) + shift):
            decision = agent.choose(context)
            answer(agent, decision, losses)
            played[-1].append(decision.arm)
    assert played[0] == played[1] == played[2]


def test_auto_follows_a_reversal():
    contexts, means, noise = linear_losses(4000, 6)
    means[2000:] *= -1
    env = gb.envs.Table(means + noise, RANDOM, contexts=contexts)
    auto, still = (final_loss(each, env, runs=4) for each in (gb.Auto(), gb.LinUCB(0.1)))
    assert auto - means.min(axis=1).sum() < (still - means.min(axis=1).sum()) / 3


def test_auto_shares_an_effect_between_many_arms():
    rng = np.random.default_rng(0)
    weights, graph = np.tile(rng.normal(size=(8, 1)), 60), graphs.bandit(60)
    offsets = rng.normal(0, 0.5, 60)
    shared, absent = (
        regrets(gb.Auto(), gb.envs.Contextual(factor * weights, graph, offsets, 0.5), runs=20)
        for factor in (1, 0)
    )
    assert shared < 2.5 * absent


def test_useless_features_cost_auto_little():
    graph, means = graphs.erdos_renyi(10, 0.2, seed=0), np.linspace(0, 1, 10)
    useless = gb.envs.Contextual(np.zeros((10, 10)), graph, means, sd=1)
    without = regrets(gb.Auto(), gb.envs.Gaussian(means, graph, sd=1), runs=40)
    assert regrets(gb.Auto(), useless, runs=40) < 1.5 * without


def test_auto_names_the_feature_that_matters():
    frame, losses, graph = coloured()
    agent = gb.Agent(graph, features=["x", "colour"], seed=0)
    assert "have not been seen to predict" in agent.explain()
    for row, pair in zip(frame.to_dict("records"), losses * 1.0):
        answer(agent, agent.choose(row), dict(zip(graph.arms, pair)))
    assert "depend on 'colour'." in agent.explain()


def run_example(name, monkeypatch, capsys, *arguments):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    found = runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert capsys.readouterr().out
    return found


@pytest.mark.parametrize("name", ["spam_experts", "spam_apple_tasting", "social_advertising"])
def test_an_example_beats_its_baseline(name, monkeypatch, capsys):
    regret = run_example(name, monkeypatch, capsys)["results"].summary()["regret"]
    assert regret.iloc[0] < 0.7 * regret.iloc[-1]


def test_the_treatment_example(monkeypatch, capsys):
    found = run_example("treatment", monkeypatch, capsys)
    assert found["share"] > found["usual"] + 0.05


def test_the_bidding_example_with_generated_data_and_with_a_file(monkeypatch, capsys, tmp_path):
    found = run_example("bidding", monkeypatch, capsys)
    assert found["surplus"] > 1.1 * found["flat"]
    (tmp_path / "log.csv").write_text("value,rival\n" + "10,4\n20,9\n" * 50)
    assert len(run_example("bidding", monkeypatch, capsys, tmp_path / "log.csv")["values"]) == 100


def test_a_regressor_that_needs_more_rows_than_it_has_does_not_stop_the_agent():
    learner = gb.SquareCBG(KNeighborsRegressor(8))
    agent = gb.Agent(gb.graphs.bandit(2), learner, features=1, seed=0)
    for t in range(300):
        decision = agent.choose([t % 2])
        agent.update(decision, losses={decision.arm: float(decision.arm != t % 2)})
    assert sum(agent.choose([t % 2]).arm == t % 2 for t in range(100)) > 80
