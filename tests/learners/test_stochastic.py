"""KL-UCB, known variances, UCB-MaxN, UCB-LP and AlphaSample: their formulas and their bounds."""

import itertools
from math import ceil, e, floor, log, log2, sqrt

import numpy as np
import pytest
from helpers import answer, dense, loss_table
from scipy.optimize import linprog
from scipy.special import rel_entr

import graphbandits as gb
from graphbandits.core.rng import keys_for, new_rng
from graphbandits.learners.stochastic import ucb_lp
from graphbandits.learners.stochastic.ucb import lowest_plausible_mean

RANDOM = gb.graphs.erdos_renyi(12, 0.25, seed=1)


def mean_regret(learners, env, horizon, runs=10, **options):
    return gb.compare(learners, env, horizon, runs, workers=1, **options).regret.mean(axis=1)


def coins(means, rounds):
    return (np.random.default_rng(0).random((rounds, len(means))) < means).astype(float)


def kl(p, q):
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


def kl_indices(means, levels):
    """By bisection on the logarithm."""
    low, high = np.full(len(means), -745.0), np.log(np.maximum(means, 1e-320))
    for _ in range(55):
        middle = (low + high) / 2
        plausible = kl(means, np.exp(middle)) <= levels
        low, high = np.where(plausible, low, middle), np.where(plausible, middle, high)
    return np.where(means > 0, np.exp(high), 0)


def lowest_of(values):
    return np.flatnonzero(values <= values.min() + 1e-11 * abs(values.min()))


def test_the_kl_index_from_end_to_end_of_its_range():
    means = [0, 1e-300, 1e-9, 0.01, 0.3, 0.5, 0.99, 1 - 1e-12, 1]
    pairs = np.array(list(itertools.product(means, [1e-11, 1e-6, 0.01, 1, 30])))
    found = [lowest_plausible_mean(*pair) for pair in pairs]
    assert found == pytest.approx(kl_indices(*pairs.T), rel=1e-7, abs=1e-300)
    assert lowest_plausible_mean(0.3, 0.0) == 0.3


@pytest.mark.parametrize(
    ("learner", "c", "d", "binary"),
    [
        (gb.UCBN(index="kl"), 1, 0, True),
        (gb.UCBN(index="kl", log_log=3), 1, 3, False),
        (gb.UCB(0.5, "kl"), 0.5, 0, True),
    ],
)
def test_kl_ucb(learner, c, d, binary):
    seen = np.eye(12) if type(learner) is gb.UCB else dense(RANDOM)
    agent, counts, totals = gb.Agent(RANDOM, learner, seed=0), np.zeros(12), np.zeros(12)
    table = coins(np.linspace(1, 0.2, 12), 1200) if binary else loss_table(1200, 12)
    for t, losses in enumerate(table, start=1):
        candidates = np.flatnonzero(counts == 0)
        if counts.all():
            level = c * log(t) + d * log(max(log(t), 1))
            candidates = lowest_of(kl_indices(totals / counts, level / counts))
        decision = agent.choose()
        assert decision.arm in candidates
        assert decision.probability == 1 / len(candidates)
        answer(agent, decision, losses)
        counts += seen[decision.arm]
        totals += seen[decision.arm] * losses


def test_kl_ucb_stays_near_lai_and_robbins_and_gains_from_the_graph():
    means, t = np.array([0.02] + [0.1] * 5), 50_000
    env = gb.envs.Bernoulli(means, gb.graphs.cliques([1, 5]))
    learners = [gb.UCB(index="kl"), gb.UCBN(index="kl"), gb.UCB()]
    alone, with_graph, hoeffding = mean_regret(learners, env, t)[:, -1]
    assert 0.5 < alone / (5 * 0.08 * log(t) / kl(0.1, 0.02)) < 1.2
    assert with_graph < alone / 2 < hoeffding / 10


PRECISIONS = dense(RANDOM) * np.random.default_rng(0).uniform(0.01, 1, (12, 12))


def noisy_rounds(learner, loss_range):
    """Yields each decision, and the precisions and precision-weighted sums that came before it."""
    agent = gb.Agent(gb.Graph(PRECISIONS, weights="precision"), learner, seed=5, **loss_range)
    sd = 5 if learner.loss_sd is None else learner.loss_sd
    precisions, sums, rng = np.zeros(12), np.zeros(12), np.random.default_rng(1)
    for losses in 10 * loss_table(600, 12) - 2:
        decision = agent.choose()
        yield decision, precisions, sums
        edges = PRECISIONS[decision.arm]
        observed = losses + rng.normal(size=12) / np.sqrt(np.where(edges, edges, 1))
        answer(agent, decision, observed)
        weights = edges / (1 + edges * sd**2)
        precisions += weights
        sums += weights * observed


RANGE = {"loss_range": (-2, 8)}
KNOWN_NOISE = [(None, RANGE), (0, RANGE), (1.5, RANGE), (1.5, {})]


@pytest.mark.parametrize(("loss_sd", "loss_range"), KNOWN_NOISE)
def test_precision_weighted_ucb(loss_sd, loss_range):
    rounds = noisy_rounds(gb.UCBN(0.7, loss_sd=loss_sd), loss_range)
    for t, (decision, precisions, sums) in enumerate(rounds, start=1):
        if precisions.all():
            index = sums / precisions - np.sqrt(2 * log(t ** (2 * 0.7)) / precisions)
            assert decision.arm == index.argmin()
        else:
            assert precisions[decision.arm] == 0


@pytest.mark.parametrize(("loss_sd", "loss_range"), KNOWN_NOISE)
def test_precision_weighted_thompson(loss_sd, loss_range):
    rng = new_rng(keys_for(5).learner)
    for decision, precisions, sums in noisy_rounds(gb.ThompsonN(loss_sd=loss_sd), loss_range):
        draws = np.array(
            [s / w + rng.normal() / sqrt(w) if w else -np.inf for s, w in zip(sums, precisions)]
        )
        tied = np.flatnonzero(draws == draws.min())
        assert decision.arm == tied[rng.below(len(tied)) if len(tied) > 1 else 0]


@pytest.mark.parametrize("learner", [gb.UCBN(), gb.UCB(), gb.ThompsonN()], ids=lambda x: x.label)
def test_the_noise_is_rescaled_with_the_losses(learner):
    def regret(unit):
        graph = gb.Graph(PRECISIONS / unit**2, weights="precision")
        env = gb.envs.Table(unit * (3 + loss_table(500, 12)), graph, (3 * unit, 4 * unit))
        return mean_regret(learner, env, 500, runs=2) / unit

    assert regret(1024) == pytest.approx(regret(1))


def test_edges_without_noise_give_ucb_n():
    table, exact = loss_table(1000, 12), gb.Graph(1e30 * dense(RANDOM), weights="precision")
    with_weights, plain = (gb.envs.Table(table, graph) for graph in (exact, RANDOM))
    assert mean_regret(gb.UCBN(), with_weights, 1000) == pytest.approx(
        mean_regret(gb.UCBN(), plain, 1000)
    )


def test_regret_with_gaussian_side_observations_is_set_by_the_best_edges():
    """One look at variance 1/4 is one observation in UCB1's bound of 8 ln T/Δ + 4.3 Δ an arm."""
    means, t = np.array([0.0] + [0.5] * 7), 20_000

    def regrets(side):
        graph = gb.Graph(side + (4 - side) * np.eye(8), weights="precision")
        env = gb.envs.Gaussian(means, graph, sd=0)
        return mean_regret([gb.UCBN(loss_sd=0), gb.ThompsonN(loss_sd=0)], env, t)[:, -1]

    faint, clear = regrets(1e-6), regrets(1.0)
    assert (faint < 7 * (8 * log(t) / 0.5 + 4.3 * 0.5)).all()
    assert (clear < faint / 2).all()


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("changing", [False, True])
def test_ucb_max_n(binary, changing):
    graphs = [RANDOM, gb.graphs.ordered(12), gb.graphs.bandit(12)][: 3 if changing else 1]
    agent = gb.Agent(gb.graphs.changing(graphs, "before"), gb.UCBMaxN(0.5), seed=0)
    counts, totals, table, detours = np.zeros(12), np.zeros(12), loss_table(1000, 12), 0
    matrices = [dense(graph) for graph in graphs]
    for t, losses in enumerate(table.round() if binary else table, start=1):
        seen, some = matrices[t % len(graphs)], np.maximum(counts, 1)
        means = np.where(counts, totals / some, -1e9)
        wanted = lowest_of(np.where(counts, means - np.sqrt(0.5 * log(t) / some), -1e9))
        cheapest = [lowest_of(np.where(seen[:, arm], means, np.inf)) for arm in wanted]
        decision = agent.choose(graph=graphs[t % len(graphs)])
        assert decision.arm in np.concatenate(cheapest)
        assert decision.probability == (1 / len(cheapest[0]) if len(wanted) == 1 else None)
        answer(agent, decision, losses)
        counts += seen[decision.arm]
        totals += seen[decision.arm] * losses
        detours += decision.arm not in wanted
    assert detours > 10


def horizons(first):
    horizon = first or 2
    while True:
        yield horizon
        horizon *= horizon


def paper_ucb_lp(seen, z, horizon, rows, branches):
    """Yields the arms played in one epoch."""
    alive, counts, totals, before = np.ones(len(z), bool), 0 * z, 0 * z, 0
    for r in range(floor(log2(horizon / e) / 2) + 1):
        if alive.sum() == 1:
            break
        gap = 2.0**-r
        n = ceil(2 * log(horizon * gap**2) / gap**2)
        from_hubs = round(z.sum(), 6) <= 2 * alive.sum() * gap
        plays = np.ceil(z * (n - before) - 1e-6) * (seen @ alive > 0)
        plays = plays if from_hubs else alive * (n - before)
        branches.add(from_hubs)
        for turn in range(int(plays.max())):
            for arm in np.flatnonzero(plays > turn):
                counts, totals = counts + seen[arm], totals + seen[arm] * next(rows)
                yield arm
        means, widths = totals / counts, np.sqrt(log(horizon * gap**2) / (2 * counts))
        alive, before = alive & (means - widths <= (means + widths)[alive].min()), n
    for _ in rows:
        yield np.where(alive, totals / np.maximum(counts, 1), np.inf).argmin()


def cycle(k):
    return gb.Graph.from_edges([(i, (i + 1) % k) for i in range(k)], None, False, True)


@pytest.mark.parametrize("graph", [RANDOM, cycle(7), gb.graphs.cliques([5, 1, 3])])
@pytest.mark.parametrize("horizon", [4000, 50, None])
def test_ucb_lp(graph, horizon):
    table, branches = coins(np.linspace(0.95, 0.2, len(graph)), 4000), set()
    agent, start = gb.Agent(graph, gb.UCBLP(), seed=0, horizon=horizon), 0
    for length in horizons(horizon):
        rows = table[start : start + length]
        shares = ucb_lp.covering_shares(graph)
        paper = paper_ucb_lp(dense(graph), shares, length, iter(rows), branches)
        for losses, arm in zip(rows, paper):
            decision = agent.choose()
            assert decision.arm == arm
            answer(agent, decision, losses)
        if (start := start + length) >= len(table):
            break
    assert branches == {True, False}


@pytest.mark.parametrize(
    "graph",
    [
        RANDOM,
        cycle(7),
        gb.graphs.cliques([5, 1, 3]),
        gb.graphs.bandit(4),
        gb.graphs.ordered(6),
        gb.graphs.grid(4, 5),
        gb.graphs.grid(1, 3),
    ],
)
def test_the_shares_solve_the_linear_program(graph):
    shares, ones = ucb_lp.covering_shares(graph), np.ones(len(graph))
    assert (shares @ dense(graph) > 1 - 1e-7).all()
    assert shares.sum() == pytest.approx(linprog(ones, -dense(graph).T, -ones).fun)


def test_a_large_graph_gets_a_dominating_set():
    graph = gb.graphs.barabasi_albert(3000, 3, seed=0)
    shares = ucb_lp.covering_shares(graph)
    assert (shares @ graph.to_matrix() >= 1).all()
    assert shares.sum() < 600


def test_ucb_lp_pays_for_the_hubs_and_not_for_the_arms():
    """An arm 0.4 behind is gone after the phase with Δ = 1/8, in which 4w < 0.4."""
    hubs, t = 3, 200_000
    edges = [(arm % hubs, arm) for arm in range(90)]
    env = gb.envs.Bernoulli([0.7] * 89 + [0.3], gb.Graph.from_edges(edges, None, False, True))
    lp, ucb_n = mean_regret([gb.UCBLP(), gb.UCBN()], env, t, runs=5)[:, -1]
    assert lp < 0.4 * hubs * ceil(128 * log(t / 64))
    assert lp < ucb_n / 4


@pytest.mark.parametrize(("horizon", "delay"), [(9000, 0), (None, 0), (60, 4)])
def test_alpha_sample(horizon, delay):
    graphs = [gb.graphs.erdos_renyi(6, 0.7, seed=seed) for seed in range(5)]
    agent = gb.Agent(gb.graphs.hidden(6), gb.AlphaSample(), seed=0, horizon=horizon)
    table, epochs, end = coins([0.1, 0.95, 0.45, 0.9, 0.5, 0.4], 9000), horizons(horizon), 0
    waiting, sizes = [], set()
    for t in range(1, len(table) + 1):
        if t > end:
            length = next(epochs)
            end, r, alive, samples = end + length, 1, set(range(6)), [{}]
        decision, lacking = agent.choose(), alive - samples[-1].keys()
        assert decision.arm in lacking
        assert decision.probability == 1 / len(lacking)
        sizes.add(len(alive))
        waiting.append(decision)
        if t <= delay:
            continue
        decision = waiting.pop(0)
        losses = {arm: table[t - 1, arm] for arm in graphs[t % 5].reveals(decision.arm)}
        agent.update(decision, losses=losses)
        samples[-1].update({arm: losses[arm] for arm in lacking & losses.keys()})
        if samples[-1].keys() == alive:
            epsilon = 2.0 ** -(r + 1)
            if len(samples) == ceil(2 * log(2 * 6 * length) / epsilon**2):
                means = {arm: np.mean([each[arm] for each in samples]) for arm in alive}
                alive = {arm for arm in alive if means[arm] <= min(means.values()) + 2 * epsilon}
                r, samples = r + 1, []
            samples.append({})
    assert sizes >= ({6, 4} if delay else {6, 4, 1})


def test_alpha_sample_gains_from_a_graph_that_it_never_sees():
    def regret(graph):
        env = gb.envs.Bernoulli([0.2] + [0.6] * 19, gb.graphs.hidden(graph))
        return mean_regret(gb.AlphaSample(), env, 100_000, runs=3)[0, -1]

    graphs = gb.graphs.full(20), gb.graphs.cliques([5] * 4), gb.graphs.bandit(20)
    sweeps = sum(ceil(2 * log(2 * 20 * 100_000) * 4 ** (r + 1)) for r in (1, 2))
    for graph, alpha in zip(graphs, (1, 4, 20)):
        assert regret(graph) == pytest.approx(0.38 * alpha * sweeps, rel=0.03)


@pytest.mark.parametrize("gap", [0.02, 0.1, 0.4])
@pytest.mark.parametrize("graph", [gb.graphs.cliques([4] * 3), RANDOM])
def test_mean_regret_stays_below_the_bounds(graph, gap):
    learners = [gb.UCBN(2.5, "kl"), gb.UCBMaxN(), gb.AlphaSample()]
    env = gb.envs.Bernoulli([1] * 6 + [0.5] * 5 + [0.5 - gap], graph)
    results = gb.compare(learners, env, 100_000, runs=2, workers=1)
    assert list(results.bounds()) == list(results.config.learners)
    assert (results.regret.mean(axis=1) <= results.bounds().to_numpy().T).all()


def test_the_bounds_constants():
    graph, t = gb.graphs.cliques([4] * 3), 20_000
    assert gb.regret_bound(gb.UCBN(4, "kl"), graph, t) == gb.regret_bound(gb.UCBN(), graph, t)
    assert gb.regret_bound(gb.UCBMaxN(), graph, t) == gb.regret_bound(gb.UCB(), graph, t)
    first, second = (3 * ceil(n * log(24 * t)) for n in (32, 128))
    expected = 1 + first + second + (t - first - second) / 2
    assert gb.regret_bound(gb.AlphaSample(), graph, t) == expected


@pytest.mark.parametrize(
    ("learner", "graph", "cause"),
    [
        (gb.UCBN(index="kl"), RANDOM, "exploration above 2"),
        (gb.UCBN(3, "kl", log_log=3), RANDOM, "log_log"),
        (gb.UCB(loss_sd=0.1), RANDOM, "loss_sd"),
        (gb.UCBN(), gb.Graph(PRECISIONS, weights="precision"), "without weights"),
        (gb.UCBLP(), RANDOM, "no bound is stated"),
        (gb.AlphaSample(), RANDOM, "up to a horizon"),
    ],
)
def test_no_bound_is_made_up(learner, graph, cause):
    with pytest.raises(ValueError, match=cause):
        gb.regret_bound(learner, graph, 1000, tell_horizon=False)


NOISY = gb.Graph(PRECISIONS, weights="precision")


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: gb.UCBN(index="KL"), "index must be one of"),
        (lambda: gb.UCBN(log_log=3), "log_log is for"),
        (lambda: gb.UCBN(index="kl", loss_sd=1), "loss_sd is for"),
        (lambda: gb.UCB(loss_sd=-1), "loss_sd must be"),
        (lambda: gb.ThompsonN("beta", loss_sd=1), "leave out posterior"),
        (lambda: gb.Agent(NOISY, gb.UCBN(index="kl")), "no estimator"),
        (lambda: gb.Agent(NOISY, gb.ThompsonN("beta")), "no estimator"),
        (lambda: gb.Agent(gb.graphs.hidden(NOISY), gb.UCBN()), "hidden graph"),
        (lambda: gb.Agent(gb.graphs.supplied(3, "before"), gb.UCBLP()), "one fixed graph"),
        (lambda: gb.Agent(gb.graphs.supplied(3), gb.UCBMaxN()), "before it acts"),
    ],
)
def test_what_is_refused(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()


def test_a_kl_index_that_nearly_underflows_does_not_hide_its_arm():
    state = gb.UCBN(index="kl").start(gb.kit.Setting(gb.graphs.bandit(2)))
    state.counts[0], state.totals[0], state.points[0] = 1, 0.01, 1e-320
    state.touch(0, np.inf)
    assert state.intercepts[0] <= 1e-300
