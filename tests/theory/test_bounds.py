import math
import pickle

import numpy as np
import pytest
from matplotlib import pyplot

import graphbandits as gb

K, T = 12, 5000
LOG = math.log(K)
CLIQUES, FULL, WEAK = gb.graphs.cliques([4, 4, 4]), gb.graphs.full(K), gb.graphs.revealing_action(K)
GAMMA = 1 / math.sqrt(T)
WEAK_GAMMA = (LOG / T) ** (1 / 3)
RANDOM = gb.graphs.erdos_renyi(K, 0.3, seed=0)
SWINGING = gb.graphs.changing_erdos_renyi(K, [0.5, 0.8], "never")


def dim(weights, loops=1.0):
    """Every edge other than the self-loops has weight 0.8."""
    return gb.Graph(np.where(np.eye(K), loops, 0.8), self_loops=False, weights=weights)


@pytest.mark.parametrize(
    ("learner", "graph", "expected"),
    [
        (gb.Hedge(), FULL, math.sqrt(T * LOG / 2)),
        (gb.Exp3(), CLIQUES, math.sqrt(2 * K * T * LOG)),
        (gb.Exp3(0.01, mixing=0.2), FULL, 0.2 * T + LOG / 0.01 + 0.01 * K * T / 1.6),
        (gb.Exp3SET(), CLIQUES, math.sqrt(2 * 3 * T * LOG)),
        (gb.Exp3SET(), gb.graphs.ordered(K), math.sqrt(2 * K * T * LOG)),
        (gb.Exp3SET(acyclic=1), CLIQUES, math.sqrt(T * LOG / 2) * (1 + 3)),
        (
            gb.Exp3SET(),
            gb.graphs.changing_erdos_renyi(K, 0.5),
            math.sqrt(4 * T * LOG * (1 - 0.5**K)),
        ),
        (gb.Exp3SET("anytime"), CLIQUES, 2 * math.sqrt(LOG * (K + 3 * T))),
        (gb.Exp3IX(), CLIQUES, 4 * math.sqrt(LOG * (K + 3 * T))),
        (gb.Exp3IX(0.01), CLIQUES, LOG / 0.01 + 1.5 * 0.01 * 3 * T),
        (gb.Exp3G(), FULL, GAMMA * T + LOG / (2 * GAMMA) + GAMMA * T / (1 - GAMMA)),
        (gb.Exp3G(), WEAK, 2.5 * LOG ** (1 / 3) * T ** (2 / 3) + WEAK_GAMMA**2 * K * T),
        (
            gb.Exp3G(),
            gb.Graph(1 - np.diag(np.arange(K) == 0)),
            GAMMA * T + 2 * LOG / GAMMA + GAMMA * T * (1 + 4 * math.log(4 * K * K / GAMMA)),
        ),
        (gb.Exp3G(), gb.graphs.loopless_clique(K), 2 * GAMMA * T + 2 * LOG / GAMMA),
        (gb.Exp3G(tuning="clique"), gb.graphs.loopless_clique(K), 3 * math.sqrt(2 * T * LOG)),
        (
            gb.Exp3G(0.001, 0.1),
            gb.graphs.changing([WEAK, gb.graphs.loopless_clique(K)], "before"),
            0.1 * T + LOG / 0.001 + 0.001 * T / 2 * (2 / 0.1 + 2 * K),
        ),
        (gb.AdaHedge(), FULL, math.sqrt(T * LOG) + 16 / 3 * LOG + 2),
        (gb.AdaHedge(), CLIQUES, 2 * math.sqrt((1 + LOG) * 3 * T)),
        (gb.Hedge(0.1, share=0.001), FULL, (LOG - T * math.log(0.999)) / 0.1 + 0.1 * T / 8),
        (gb.Exp3SET(), dim("probability"), math.sqrt(2 * T * LOG / 0.8)),
        (
            gb.Exp3SET(r=0.5),
            gb.graphs.changing_erdos_renyi(K, 0.5, "never"),
            math.sqrt(2 * T * LOG * K / 6.5),
        ),
        (gb.Exp3IX(0.01, tuning="high-probability"), CLIQUES, LOG / 0.01 + 0.01 * 3 * T),
        (gb.Exp3WIX(), dim("signal"), 2 * math.sqrt(6 * (K + T / 0.64) * LOG)),
        (gb.Exp3IXt(threshold=0.8), dim("signal"), 6.5 / 3 * math.sqrt(6 * (K + T / 0.8) * LOG)),
        (
            gb.Exp3Res(),
            SWINGING,
            2 * math.sqrt((K * K + T / 0.5 + T / 0.8) * LOG) + T / 2 * (0.5**11 + 0.2**11),
        ),
        (gb.ELP(0.01), CLIQUES, LOG / 0.01 + 0.01 * T * (3 + 3 / 0.97)),
        (gb.Exp3DOM(0.1), CLIQUES, 2 * LOG / 0.1 + 0.1 * T * (1 + 3 / 4) / 0.9),
        (gb.UCBN(), CLIQUES, 3 + 4 * math.sqrt(6 * T * math.log(T)) + K * 0.11973367),
    ],
)
def test_the_constants(learner, graph, expected):
    assert gb.regret_bound(learner, graph, T) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("learner", "closed_form"),
    [(gb.Hedge, math.sqrt(T * LOG)), (gb.Exp3, 2 * math.sqrt(K * T * LOG))],
)
def test_an_unknown_horizon(learner, closed_form):
    anytime = gb.regret_bound(learner(), FULL, T, tell_horizon=False)
    assert 0.99 * closed_form < anytime <= closed_form
    assert anytime < gb.regret_bound(learner("epochs"), FULL, T) < 1.1 * anytime


def test_exp3_ix_depends_on_alpha_where_the_acyclic_size_is_large():
    assert gb.regret_bound(gb.Exp3IX(), gb.graphs.ordered(10_000), 10**8) < 0.3 * gb.regret_bound(
        gb.Exp3SET(), gb.graphs.ordered(10_000), 10**8
    )


@pytest.mark.parametrize(
    "graph",
    [FULL, CLIQUES, WEAK, gb.graphs.loopless_clique(K), RANDOM],
)
@pytest.mark.parametrize("tell_horizon", [True, False])
def test_mean_regret_stays_below_the_bounds_on_hard_losses(graph, tell_horizon):
    learners = [gb.Exp3G(), gb.Exp3G("epochs")]
    learners += [gb.Exp3(), gb.Exp3SET(), gb.Exp3IX()] * graph.has_self_loops
    learners += [gb.AdaHedge(), gb.ELP(), gb.ELPP(), gb.Exp3DOM()] * graph.has_self_loops
    learners += [gb.Hedge()] * graph.is_complete
    stay_below_their_bounds(learners, graph, tell_horizon)


@pytest.mark.parametrize(
    ("learners", "graph"),
    [
        ([gb.Exp3WIX(), gb.Exp3WIX(0.01), gb.Exp3IXt(), gb.Exp3IXt(0.01)], dim("signal")),
        ([gb.Exp3SET(), gb.Exp3IX(), gb.Exp3G(), gb.AdaHedge()], dim("probability")),
        ([gb.Exp3Res(), gb.Exp3Res(0.02)], SWINGING),
        ([gb.Exp3SET(r=0.3)], gb.graphs.hidden(gb.graphs.changing_erdos_renyi(K, 0.3))),
        (
            [gb.Exp3SET(), gb.ELP(), gb.ELPP()],
            gb.graphs.changing_erdos_renyi(K, [0.3, 1], "before"),
        ),
        ([gb.Exp3G()], gb.graphs.changing([WEAK, gb.graphs.broken_clique(K)], "before")),
        ([gb.Exp3G(tuning="clique")], gb.graphs.loopless_clique(K)),
        ([gb.Exp3IX(tuning="high-probability"), gb.Exp3SET(share=1 / T)], CLIQUES),
    ],
)
def test_the_bounds_for_other_feedback_and_tunings(learners, graph):
    stay_below_their_bounds(learners, graph, tell_horizon=True)


def stay_below_their_bounds(learners, graph, tell_horizon):
    trap = np.random.default_rng(0).random((T, K)) < 0.5
    trap[:, 1], trap[:, 0] = np.arange(T) < T // 5, 1
    for env in (gb.envs.Table(trap, graph), gb.envs.Bernoulli([1, 0.4] + [0.5] * (K - 2), graph)):
        results = gb.compare(learners, env, T, runs=10, tell_horizon=tell_horizon)
        bounds = results.bounds()
        assert list(bounds) == list(results.config.learners)
        assert (results.regret.mean(axis=1) <= bounds.to_numpy().T).all()


@pytest.mark.parametrize(
    ("learner", "graph", "cause"),
    [
        (gb.Auto(), dim("probability", loops=0.5), "self-loops are exact"),
        (gb.Auto(), gb.graphs.hidden(gb.graphs.revealing_action(4)), "self-loops are exact"),
        (gb.Thompson(), FULL, "no bound is stated for Thompson"),
        (gb.Hedge(), CLIQUES, "does not meet its needs"),
        (gb.UCBN(), gb.Graph([[1, 0.5], [0, 1]], weights="probability"), "without weights"),
        (gb.UCB(exploration=1), FULL, "exploration above 1"),
        (gb.Exp3IX("epochs"), FULL, "paper's rate"),
        (gb.Exp3SET("epochs"), FULL, "epochs"),
        (gb.Exp3IX(share=0.01), FULL, "fixed in advance"),
        (gb.Exp3SET("anytime", share=0.01), FULL, "fixed in advance"),
        (gb.Exp3IX("anytime", tuning="high-probability"), FULL, "with a horizon"),
        (gb.Exp3SET(r=0.5), SWINGING, "with that r"),
        (gb.Exp3SET(r=0.5), gb.graphs.hidden(FULL), "with that r"),
        (gb.Exp3SET(), dim("probability", loops=0.5), "weight 1"),
        (gb.Exp3IX(0.1, gamma=0), dim("probability", loops=0.5), "weight 1"),
        (gb.Exp3G(), dim("probability", loops=0), "weight 1"),
        (gb.Exp3WIX(), dim("signal", loops=0.5), "weight 1"),
        (gb.Exp3WIX(noise=0.5), dim("signal"), "noise of at least 1"),
        (gb.Exp3WIX(gamma=0), dim("signal"), "paper's γ"),
        (gb.Exp3IXt(threshold=0), dim("signal"), "threshold above 0"),
        (gb.Exp3IXb(), dim("signal"), "no bound is stated"),
        (gb.Exp3Basic(), dim("signal"), "no bound is stated"),
        (gb.Exp3Res(), CLIQUES, "Erdős–Rényi"),
        (gb.Exp3Res(), gb.graphs.changing_erdos_renyi(K, [0, 1]), "r above 0"),
        (gb.ELP(0.2), CLIQUES, "at most 1/2"),
        (gb.Exp3DOM(), gb.graphs.changing([FULL, CLIQUES], "before"), "fixed graph"),
        (gb.Exp3G(mixing=0.9), FULL, "at most 1/2"),
        (gb.Exp3G(explore=[0]), gb.graphs.loopless_clique(3), "every arm without a self-loop"),
    ],
)
def test_no_bound_is_made_up(learner, graph, cause):
    with pytest.raises(ValueError, match=cause):
        gb.regret_bound(learner, graph, T)


def test_the_plot_draws_the_bounds_that_apply(tmp_path):
    env = gb.envs.Table(10 * np.random.default_rng(0).random((T, K)), CLIQUES, loss_range=(0, 10))
    results = pickle.loads(
        pickle.dumps(gb.compare([gb.Thompson(), gb.Exp3SET(), gb.UCB()], env, runs=2))
    )
    *_, curve, _, bound = results.plot(bounds=True).lines
    assert (bound.get_label(), bound.get_color()) == ("Exp3SET, proved bound", curve.get_color())
    assert bound.get_ydata()[-1] == pytest.approx(10 * gb.regret_bound(gb.Exp3SET(), CLIQUES, T))
    results.save(tmp_path / "saved")
    loaded = gb.Results.load(tmp_path / "saved")
    with pytest.raises(ValueError, match="does not hold the graph"):
        loaded.plot(bounds=True)
    assert len(loaded.plot(bounds=results.bounds()).lines) == 4
    assert loaded.plot(bounds={"√t": np.sqrt(loaded.rounds)}).lines[-1].get_label() == "√t"
    pyplot.close("all")


@pytest.mark.parametrize("options", [{"delay": 1}, {"against": "best_each_round"}])
def test_no_bound_is_drawn_outside_its_conditions(options):
    results = gb.compare(gb.Hedge(), gb.envs.RandomWalk(FULL), 100, runs=1, **options)
    with pytest.raises(ValueError, match="no proved bound applies"):
        results.plot(bounds=True)
