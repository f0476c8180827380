"""The spectral learners against the papers' eigenbasis form."""

import math

import networkx
import numpy as np
import pandas as pd
import pytest
from network_checks import check_live, check_on_problem, drive, plays
from scipy.sparse import block_diag

import graphbandits as gb
from graphbandits._jit.calls import Call
from graphbandits.core import buffers as steps
from graphbandits.core.buffers import new_buffers
from graphbandits.core.rng import new_rng
from graphbandits.graphs import laplacian
from graphbandits.graphs.networks import similarity_network
from graphbandits.learners.auto import spectral
from graphbandits.learners.base import Setting


def random_similarity(sizes, seed=0):
    """A component of each size, with unequal weights so that no two nodes tie."""
    rng = np.random.default_rng(seed)
    links = [np.triu((rng.random((n, n)) < 4 / n) | np.eye(n, k=1, dtype=bool), 1) for n in sizes]
    upper = block_diag(links).toarray() * rng.uniform(0.2, 2, (sum(sizes),) * 2)
    return upper + upper.T


def laplacian_of(weights):
    return np.diag(weights.sum(axis=1)) - weights


WEIGHTS = random_similarity([25, 14, 1])
RATINGS = np.linalg.solve(
    laplacian_of(WEIGHTS) + np.eye(40), np.random.default_rng(1).normal(size=40)
)
RATINGS = 3 + RATINGS / abs(RATINGS).max()


def rate(arm):
    return {"rating": RATINGS[arm]}


def eigenbasis_fit(learner, history):
    """Means and their covariance by ridge regression on the eigenvectors."""
    values, basis = np.linalg.eigh(laplacian_of(WEIGHTS))
    values, basis = values[: learner.basis], basis[:, : learner.basis]
    nodes, rewards = [node for node, _ in history], np.array([reward for _, reward in history])
    centre = pd.Series(rewards).groupby(nodes).mean().mean() if learner.centre and nodes else 0
    penalties = values * (learner.penalty == "smooth") + learner.regularisation
    inverse = np.linalg.inv(np.diag(penalties) + basis[nodes].T @ basis[nodes])
    theta = inverse @ basis[nodes].T @ (rewards - centre)
    return centre + basis @ theta, basis @ inverse @ basis.T


class Player:
    """A compiled state that a test can look into."""

    def __init__(self, learner, horizon=None, similarity=WEIGHTS):
        problem = gb.problems.Recommend(similarity)
        setting = Setting(problem.graph, horizon, problem)
        self.state = learner.start(setting)
        self.buffers = new_buffers(setting.arms, learner.buffer_sizes(setting), new_rng(0))
        self.calls = [Call(step, self.state, self.buffers) for step in (steps.choose, steps.update)]

    def choose(self):
        self.buffers.t[0] += 1
        self.calls[0]()
        return int(self.buffers.played[0])

    def tell(self, node, reward):
        self.buffers.arms[0, 0], self.buffers.losses[0, 0], self.buffers.observed[0] = (
            node,
            -reward,
            1,
        )
        self.calls[1]()
        return node, reward


@pytest.mark.parametrize(
    "options",
    [{}, {"centre": False}, {"penalty": "flat"}, {"regularisation": 0.001}, {"basis": 9}],
    ids=str,
)
def test_spectral_ucb_is_the_eigenbasis_form(options):
    learner, rng, history = gb.SpectralUCB(exploration=2, **options), np.random.default_rng(0), []
    player = Player(learner)
    for _ in range(80):
        means, covariance = eigenbasis_fit(learner, history)
        widths, posterior = np.sqrt(covariance.diagonal()), player.state.posterior
        assert [posterior.mean(v) for v in range(40)] == pytest.approx(means, abs=1e-8)
        assert [posterior.width(v) for v in range(40)] == pytest.approx(widths, abs=1e-8)
        node = player.choose()
        assert (means + 2 * widths)[node] == pytest.approx(max(means + 2 * widths), abs=1e-8)
        history.append(player.tell(node, RATINGS[node] + rng.normal(0, 0.3)))
    assert 1 < len({node for node, _ in history}) < 80


@pytest.mark.parametrize("basis", [None, 9])
def test_spectral_ts_draws_from_the_eigenbasis_posterior(basis):
    learner = gb.SpectralTS(regularisation=0.5, exploration=0.7, basis=basis)
    player = Player(learner)
    history = [player.tell(node, RATINGS[node]) for node in (0, 3, 3, 3, 30, 39, 7, 7)]
    means, covariance = eigenbasis_fit(learner, history)
    draws = []
    for _ in range(8000):
        player.choose()
        draws.append(-player.state.items.scores)
    draws = (
        np.array(draws) + player.state.ratings_seen.origin() + player.state.ratings_seen.centre()
    )
    sds = 0.7 * np.sqrt(covariance.diagonal())
    assert abs((draws.mean(axis=0) - means) / sds).max() < 0.05
    assert abs((np.cov(draws.T) - 0.49 * covariance) / np.outer(sds, sds)).max() < 0.06


@pytest.mark.parametrize("centre", [True, False])
def test_the_eliminator_is_the_papers(centre):
    learner = gb.SpectralEliminator(exploration=0.15, centre=centre)
    player, kept, phase, sizes = Player(learner), np.arange(40), [], set()
    for t in range(1, 256):
        means, covariance = eigenbasis_fit(learner, phase)
        if t in (2, 4, 8, 16, 32, 64, 128):
            margins = 0.15 * np.sqrt(covariance.diagonal())
            kept = kept[(means + margins)[kept] >= max((means - margins)[kept])]
            phase = []
            covariance = eigenbasis_fit(learner, phase)[1]
        node = player.choose()
        assert np.flatnonzero(~player.state.is_dropped).tolist() == kept.tolist()
        assert node in kept
        assert covariance[node, node] == pytest.approx(covariance.diagonal()[kept].max())
        phase.append(player.tell(node, RATINGS[node] - 3))
        sizes.add(len(kept))
    assert len(sizes) > 2


def test_the_theorems_constants():
    path = networkx.path_graph(100)  # Its effective dimension is 12 here.
    options = {"regularisation": 0.1, "exploration": None, "noise": 0.2, "norm": 3, "delta": 0.01}
    ucb, ts, eliminator = (
        Player(kind(**options), 100, path).state
        for kind in (gb.SpectralUCB, gb.SpectralTS, gb.SpectralEliminator)
    )
    assert ucb.radius == pytest.approx(0.2 * (24 * math.log(1001) + 8 * math.log(100)) ** 0.5 + 3)
    assert ts.size == pytest.approx(0.2 * (36 * math.log(100_100)) ** 0.5 + 3)
    tests = 200 * (1 + math.log2(100))
    assert eliminator.radius == pytest.approx(0.2 * (2 * math.log(100 * tests)) ** 0.5 + 3)


LEARNERS = [gb.Auto(), gb.SpectralUCB(), gb.SpectralTS(), gb.SpectralEliminator(norm=0.2)]


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: learner.label)
class TestEachLearner:
    def test_conforms(self, learner):
        check_on_problem(learner, gb.envs.Ratings(WEIGHTS, RATINGS), rate, 150)

    def test_with_a_store_and_masks(self, learner, tmp_path):
        agent = check_live(learner, ONCE, rate, tmp_path / "store.db")
        rest = [agent.choose().arm for _ in range(40 - 27)]
        assert len(set(rest)) == len(rest)
        with pytest.raises(ValueError, match="every item has been recommended"):
            agent.choose(available=rest)

    def test_needs_no_centring(self, learner):
        problem = gb.problems.Recommend(WEIGHTS)
        shifted = plays(learner, problem, lambda arm: {"rating": RATINGS[arm] - 1000}, 40)
        assert shifted == plays(learner, problem, rate, 40)

    def test_never_repeats_if_told(self, learner):
        agent = gb.Agent(gb.problems.Recommend(WEIGHTS, repeat=False), learner, horizon=40, seed=0)
        assert sorted(each.arm for each in drive(agent, rate, 40, delay=5)) == list(range(40))
        with pytest.raises(ValueError, match="every item has been recommended"):
            agent.choose()

    @pytest.mark.parametrize("items", [1, 6])
    def test_without_any_edge(self, learner, items):
        env = gb.envs.Ratings(np.zeros((items, items)), np.arange(items))
        regret = gb.compare(learner, env, 400, runs=5, workers=1).regret
        assert regret[0, :, -1].mean() <= 0.5 * 400 * (items - 1) / 2


@pytest.mark.parametrize("kind", [gb.SpectralUCB, gb.SpectralTS, gb.SpectralEliminator])
def test_on_a_plain_bandit_in_the_users_units(kind):
    losses = np.tile(-100 * RATINGS, (60, 1))
    learner = kind(WEIGHTS, exploration=30)
    plain = gb.compare(learner, gb.envs.Table(losses, gb.graphs.bandit(40)), runs=1)
    rated = gb.compare(learner, gb.envs.Ratings(WEIGHTS, 100 * RATINGS), 60, runs=1)
    assert plain.loss == pytest.approx(rated.loss)
    assert plain.config.learners == (f"{kind.__name__}(exploration=30)",)


def test_a_similarity_is_matched_to_the_arms_by_label():
    names = [f"film {n}" for n in range(40)]
    frame, order = pd.DataFrame(WEIGHTS, names, names), np.random.default_rng(0).permutation(names)
    problem, ratings = gb.problems.Recommend(frame), dict(zip(names, RATINGS))
    found = [
        plays(gb.SpectralUCB(similarity), problem, lambda arm: {"rating": ratings[arm]}, 30)
        for similarity in (None, frame.loc[order, order], WEIGHTS)
    ]
    assert found[0] == found[1] == found[2]
    other = frame.rename(index={"film 3": "x"}, columns={"film 3": "x"})
    with pytest.raises(ValueError, match="unknown arm 'x'"):
        gb.Agent(problem, gb.SpectralUCB(other))


def test_auto_ignores_the_units_of_ratings_and_similarities():
    scaled = gb.problems.Recommend(1024 * WEIGHTS)
    usual = plays(gb.Auto(), gb.problems.Recommend(WEIGHTS), rate, 60)
    assert plays(gb.Auto(), scaled, lambda arm: {"rating": RATINGS[arm] / 1e6}, 60) == usual


@pytest.mark.parametrize("most_edges", [100_000, 300])
def test_auto_climbs_a_grid_even_when_it_solves_only_nearby(most_edges):
    nearby = spectral.SpectralAuto(spectral.SpectralAutoParams(most_edges=most_edges))
    places, peaks = (
        np.argwhere(np.ones((30, 30))),
        np.random.default_rng(0).uniform(5, 25, (9, 1, 2)),
    )
    ratings = np.exp(-((places - peaks) ** 2).sum(axis=2) / 100)
    env = gb.envs.Ratings(gb.problems.Recommend(gb.graphs.grid(30, 30), False), ratings, sd=0.05)
    learners = [nearby, gb.SpectralUCB(penalty="flat")]
    auto, blind = gb.compare(learners, env, 100, runs=6, workers=1).summary()["regret"]
    assert auto < 0.4 * blind


def test_regret_is_against_the_drawn_persons_best():
    people = np.array([[1.0, 2, 4], [10, 0, 0]])
    results = gb.compare(gb.Fixed(1), gb.envs.Ratings(np.ones((3, 3)), people, sd=1), 10)
    assert set(results.runs()["regret"]) == {20, 100}
    once = gb.envs.Ratings(gb.problems.Recommend(WEIGHTS, repeat=False), RATINGS)
    results = gb.compare(gb.Auto(), once, runs=1)
    best = np.sort(RATINGS)[::-1].cumsum()
    assert results.regret[0, 0] == pytest.approx(best + results.loss[0, 0])


def test_prior_variances_and_a_large_basis(monkeypatch):
    weights = random_similarity([150, 100, 1, 1], seed=3)
    network, matrix = similarity_network(weights), laplacian_of(weights)
    exact = np.linalg.inv(matrix + 0.01 * np.eye(252)).diagonal()
    assert laplacian.prior_variances(network, 0.01) == pytest.approx(exact, abs=1e-10)
    monkeypatch.setattr(laplacian, "_MOST_NODES_DENSE", 0)
    values, vectors = laplacian.smoothest_vectors(network, 8)
    assert values == pytest.approx(np.linalg.eigvalsh(matrix)[:8], abs=1e-6)
    assert vectors.T @ vectors == pytest.approx(np.eye(8), abs=1e-8)
    monkeypatch.setattr(laplacian, "MOST_BANDWIDTH", 10)
    with pytest.raises(ValueError, match="too tangled"):
        laplacian.prior_variances(network, 0.5)


def test_similarity_from_features_joins_the_nearest():
    points = np.random.default_rng(0).normal(size=(30, 3))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    nearest = np.isin(distances.argsort(axis=1).argsort(axis=1), (1, 2, 3))
    found = gb.graphs.similarity_from_features(points, 3).to_matrix().toarray()
    assert (found == (nearest | nearest.T)).all()
    assert gb.graphs.similarity_from_features(np.zeros((9, 2)), 2).out_degrees.min() >= 2
    assert gb.graphs.similarity_from_features([[1.0]]).edge_count == 0


def test_similarity_from_ratings_finds_the_genres():
    rng = np.random.default_rng(0)
    users, items = np.nonzero(rng.random((200, 30)) < 0.5)
    ratings = 50 + 10 * rng.normal(size=(200, 3))[users, items % 3] + rng.normal(size=len(users))
    network = gb.graphs.similarity_from_ratings(users, items, ratings, neighbours=4)
    assert all(other % 3 == item % 3 for item in range(30) for other in network.reveals(item))
    assert network.out_degrees.min() >= 4


ONCE = gb.problems.Recommend(WEIGHTS, repeat=False)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: gb.SpectralUCB([[0, -1], [-1, 0]]), "must be 0 or more, not -1"),
        (
            lambda: gb.problems.Recommend([[0, 1], [2, 0]]),
            "same both ways, but not between 0 and 1",
        ),
        (lambda: gb.envs.Ratings(np.ones((2, 2)), {0: 1, "z": 2}), "unknown arm 'z'"),
        (
            lambda: gb.Agent(gb.graphs.bandit(3), gb.SpectralTS(WEIGHTS)),
            "40 nodes, but there are 3",
        ),
        (lambda: gb.Agent(gb.graphs.bandit(3), gb.SpectralTS()), "needs a similarity"),
        (lambda: gb.Agent(ONCE, gb.SpectralEliminator()), "needs a horizon"),
        (lambda: gb.Agent(ONCE, gb.SpectralUCB(regularisation=1e-14)), "lost in rounding"),
        (lambda: gb.Agent(ONCE, gb.Uniform()), "may recommend an item twice"),
        (lambda: gb.compare(gb.Auto(), gb.envs.Ratings(ONCE, RATINGS), 41), "only 40 rounds"),
        (lambda: drive(gb.Agent(ONCE), lambda arm: {"rating": math.nan}, 1), "rating is NaN"),
        (lambda: gb.graphs.similarity_from_ratings([1], [1, 2], [3, 4]), "one user and one item"),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
