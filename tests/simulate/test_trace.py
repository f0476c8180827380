"""A trace is one of compare's runs, and its numbers obey the learners' formulas."""

import runpy
from dataclasses import dataclass
from pathlib import Path

import nbformat
import numpy as np
import pytest
from helpers import dense
from matplotlib import pyplot
from matplotlib.figure import Figure

import graphbandits as gb

EXAMPLES = Path(__file__).parents[2] / "examples"
MEANS = [0.7, 0.6, 0.5, 0.3]
ORDER = gb.envs.Bernoulli(MEANS, gb.graphs.ordered(4))
EXPERTS = gb.envs.Bernoulli(MEANS, gb.graphs.full(4))
WEIGHTS = np.array([[0.9, 0.5, 0, 0], [0.2, 1, 0.7, 0], [0, 0, 0.6, 0.4], [0.3, 0, 0, 1]])


def table(traced, column):
    return traced.arms()[column].to_numpy().reshape(len(traced.rounds()), -1)


def assert_same_run(learner, env, horizon=60, run=2, **options):
    traced = gb.trace(learner, env, horizon, 5, run, **options)
    results = gb.compare(learner, env, horizon, run + 1, 5, 1, checkpoints=horizon, **options)
    assert traced.rounds()["regret"].tolist() == results.regret[0, run].tolist()
    assert traced.rounds()["loss"].cumsum().to_numpy() == pytest.approx(results.loss[0, run])
    return traced


class InTurn:
    def choose(self, turn):
        return turn.t % 4

    def update(self, feedback):
        pass


@dataclass(frozen=True)
class Showing(gb.Learner):
    shown: object = None
    state: object = InTurn

    def start(self, setting):
        return self.state()

    def workings(self, state, t):
        return self.shown or {}


@pytest.mark.parametrize(
    "name", ["Hedge", "AdaHedge", "Exp3", "Exp3SET", "Exp3IX", "Exp3G", "Exp3DOM", "ELP", "Exp3Res"]
)
def test_exponential_weights_play_as_in_compare_and_show_their_weights(name):
    traced = assert_same_run(getattr(gb, name)(), EXPERTS if name == "Hedge" else ORDER)
    rounds, totals, played = (
        traced.rounds(),
        table(traced, "total_estimate"),
        table(traced, "played"),
    )
    chances = table(traced, "probability")
    assert chances[played] == pytest.approx(rounds["probability"].to_numpy())
    assert played.argmax(axis=1).tolist() == rounds["arm"].tolist()
    assert np.diff(totals, axis=0) == pytest.approx(table(traced, "estimate")[:-1])
    if name not in ("Exp3DOM", "ELP"):  # They mix in a distribution of their own.
        weights = np.exp(-rounds[["rate"]].to_numpy() * (totals - totals.min(1, keepdims=True)))
        mixing = rounds[["mixing"]].to_numpy() if name == "Exp3G" else 0
        shares = weights / weights.sum(axis=1, keepdims=True)
        assert chances == pytest.approx((1 - mixing) * shares + mixing / 4)


def test_tsallis_inf_shows_the_papers_rate():
    traced = assert_same_run(gb.TsallisINF(), ORDER)
    rate = traced.rounds()[["rate"]].to_numpy()
    assert rate[:, 0] == pytest.approx(4 / np.sqrt(np.arange(1, 61)))
    normaliser = table(traced, "total_estimate") - 2 / rate / table(traced, "probability") ** 0.5
    assert np.ptp(normaliser, axis=1).max() < 1e-6


@pytest.mark.parametrize("delay", [0, 3])
@pytest.mark.parametrize(
    "graph",
    [
        gb.graphs.ordered(4),
        gb.graphs.changing_erdos_renyi(4, 0.4),
        gb.Graph(WEIGHTS, weights="probability"),
    ],
)
def test_an_estimate_is_the_loss_over_the_observation_probability(graph, delay):
    traced = assert_same_run(gb.Exp3SET(), gb.envs.Bernoulli(MEANS, graph), delay=delay)
    expected = np.nan_to_num(table(traced, "seen")) / table(traced, "observation_probability")
    expected[len(expected) - delay :] = np.nan
    assert table(traced, "estimate") == pytest.approx(expected, nan_ok=True)
    observed = [tuple(np.flatnonzero(row)) for row in table(traced, "observed")]
    assert observed == [tuple(sorted(each)) for each in traced.rounds()["revealed"]]


def test_observation_probabilities_are_of_what_the_learner_is_handed():
    for learner, graph, matrix in [
        (gb.Exp3(), gb.graphs.full(4), np.eye(4)),
        (gb.Uniform(), gb.Graph(WEIGHTS, weights="probability"), np.diag(np.diag(WEIGHTS))),
        (gb.Exp3Res(), gb.graphs.hidden(ORDER.graph), dense(ORDER.graph)),
        (gb.Exp3WIX(), gb.Graph(WEIGHTS, weights="signal"), WEIGHTS > 0),
    ]:
        traced = gb.trace(learner, gb.envs.Bernoulli(MEANS, graph), 20)
        expected = table(traced, "probability") @ matrix
        assert table(traced, "observation_probability") == pytest.approx(expected)


def test_what_is_not_known_is_nan():
    thompson = assert_same_run(gb.ThompsonN(), ORDER)
    assert thompson.arms()[["probability", "observation_probability"]].isna().all(axis=None)
    assert "rate" not in thompson.rounds()
    deceived = assert_same_run(gb.Exp3Res(), gb.envs.HiddenGraphAdversary(4, 60, 0.2))
    assert deceived.arms()["observation_probability"].isna().all()
    ucb = assert_same_run(gb.UCBN(), EXPERTS)
    assert np.sort(table(ucb, "probability")[0])[:2] == pytest.approx([0.25, np.nan], nan_ok=True)
    assert np.sort(table(ucb, "probability")[-1]).tolist() == [0, 0, 0, 1]
    assert table(ucb, "mean")[-1] == pytest.approx(table(ucb, "seen")[:-1].mean(axis=0))


def test_users_learners_compiled_or_not():
    assert_same_run(runpy.run_path(str(EXAMPLES / "own_learner.py"))["Greedy"](), ORDER)
    traced = assert_same_run(Showing({"level": 2, "marks": [1, 2, 3, 4]}), ORDER)
    assert traced.rounds()["arm"].tolist()[:5] == [1, 2, 3, 0, 1]
    assert set(traced.rounds()["level"]) == {2}
    assert table(traced, "marks")[-1].tolist() == [1, 2, 3, 4]


def test_an_adversary_still_reacts():
    class Spite:
        last = 0

        def loss(self, t, arm, rng):
            return float(arm == self.last)

        def react(self, t, played):
            self.last = played

    class Spiteful(gb.envs.Environment):
        def start(self, rng):
            return Spite()

    rounds = assert_same_run(gb.Exp3(), Spiteful(ORDER.graph)).rounds()
    assert rounds["loss"].tolist() == (rounds["arm"] == rounds["arm"].shift(fill_value=0)).tolist()


def test_problems_speak_in_the_users_terms():
    demand = [3, 25, 8, 14] * 5
    stock = gb.envs.Replay(gb.problems.Stock([10, 20], price=5, cost=3), demand)
    rounds = assert_same_run(gb.Exp3IX(), stock, 20).rounds()
    sold = np.minimum(rounds["arm"], demand)
    assert rounds["loss"].tolist() == (3 * rounds["arm"] - 5 * sold).tolist()
    assert rounds["low"].tolist() == sold.tolist()
    town = gb.envs.Routing(gb.graphs.street_grid(3, 3), (0, 0), (2, 2))
    trips = assert_same_run(gb.FPLIX(), town, 10)
    driven = trips.arms().query("played and round == 4")["arm"]
    route = trips.rounds()["arm"][3]
    assert set(driven) == {route[place : place + 2] for place in range(4)}
    network = gb.graphs.barabasi_albert(30, 2, seed=0)
    reach = assert_same_run(gb.BARE(), gb.envs.Influence(network, 0.5)).rounds()
    assert reach["reached"].map(len).tolist() == (-reach["loss"]).tolist()
    assert reach["kept"][0] == 30 > reach["kept"].iloc[-1]


def test_stopping_early_keeps_the_tuning():
    whole, start = (gb.trace(gb.Exp3(), ORDER, 500, rounds=rounds) for rounds in (None, 7))
    assert start.arms().equals(whole.arms().head(28))


@pytest.mark.parametrize("arms", [1, 4, 12])
def test_the_plot_shows_what_is_known_and_keeps_labels_as_text(arms, tmp_path):
    graph = gb.graphs.ordered(arms).with_arms([f"<b>$\\oops{arm}$" for arm in range(arms)])
    env = gb.envs.Bernoulli([0.5] * arms, graph)
    traced = gb.trace(gb.Exp3IX(name="$\\oops$"), env, 30)
    figure = traced.plot(Figure(layout="constrained"))
    figure.savefig(tmp_path / "trace.png")
    titles = {ax.get_title("left") for ax in figure.axes}
    assert {"Probability", "Observation probability", "Total estimate", "Rate"} <= titles
    assert "<b>" not in traced._repr_html_()
    assert "mathjax_ignore" in traced._repr_html_()
    if arms == 4:
        assert len(gb.trace(gb.ThompsonN(), env, 30).plot(Figure()).axes) == 2


class Lost(InTurn):
    def choose(self, turn):
        return 9


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: gb.trace([gb.Exp3()], ORDER, 10), "expected a learner"),
        (lambda: gb.trace(gb.Exp3(), ORDER), "pass horizon="),
        (lambda: gb.trace(gb.Hedge(), ORDER, 10), "needs full information"),
        (lambda: gb.trace(gb.Exp3(), ORDER, 10**9), "pass rounds="),
        (lambda: gb.trace(gb.Exp3(), ORDER, 10, rounds=11), "rounds"),
        (lambda: gb.trace(gb.Exp3(), ORDER, 10, run=-1), "run"),
        (lambda: gb.trace(Showing({"regret": 1}), ORDER, 10), "workings gave 'regret'"),
        (lambda: gb.trace(Showing({"pair": [1, 2]}), ORDER, 10), "workings gave 'pair'"),
        (lambda: gb.trace(Showing(state=Lost), ORDER, 10), "in round 1, .* chose 9"),
    ],
)
def test_what_is_refused(attempt, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        attempt()


def test_the_notebook_is_stored_without_outputs_and_runs():
    notebook = nbformat.read(EXAMPLES / "hedge_to_weak_observability.ipynb", as_version=4)
    nbformat.validate(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    namespace = {}
    for cell in code:
        exec(cell.source, namespace)
        pyplot.close("all")
    assert namespace["found"]["Uniform"].value == pytest.approx(1, abs=0.01)
