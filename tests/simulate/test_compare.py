import numpy as np
import pytest
from helpers import loss_table, run_python

import graphbandits as gb

GRAPH = gb.graphs.erdos_renyi(8, 0.3, seed=0)
MEANS = np.linspace(0.2, 0.8, 8)
ENV = gb.envs.Bernoulli(MEANS, GRAPH)
LEARNERS = [gb.Auto(), gb.Exp3IX(), gb.UCBN(), gb.ThompsonN()]
ENVS = [
    ENV,
    gb.envs.RandomWalk(gb.graphs.changing_erdos_renyi(8, 0.2)),
    gb.envs.Table(loss_table(300, 8), GRAPH),
]


def test_a_fresh_seed_is_recorded():
    results = gb.compare(gb.Exp3(), ENV, 50, seed=None)
    assert (gb.compare(gb.Exp3(), ENV, 50, seed=results.config.seed).loss == results.loss).all()


def test_learners_share_the_environments_draws():
    env = gb.envs.Gaussian(MEANS, GRAPH, sd=1)
    fixed = [gb.Fixed(arm) for arm in range(8)]
    results = gb.compare([gb.Uniform(), *fixed], env, 100, runs=3, against="best_fixed")
    each_round = np.diff(results.loss, prepend=0)
    assert np.isclose(each_round[0], each_round[1:]).any(axis=0).all()
    assert results.regret[0] == pytest.approx(results.loss[0] - results.loss[1:].min(axis=0))


def test_each_rival():
    table = loss_table(40, 8)
    env = gb.envs.Table(table, GRAPH)
    totals = table.cumsum(axis=0)
    assert gb.compare(gb.Fixed(3), env).regret[0, -1] == pytest.approx(
        totals[:, 3] - totals.min(axis=1)
    )
    moving = gb.compare([gb.Uniform(), gb.Fixed(3)], env, against="best_each_round")
    assert moving.regret[1, -1] == pytest.approx((table[:, 3] - table.min(axis=1)).cumsum())
    pseudo = gb.compare(gb.Fixed(7), ENV, 40).summary().iloc[0]
    assert (pseudo["regret"], pseudo["against"], pseudo["kind"]) == (
        pytest.approx(24),
        "best_mean",
        "pseudo",
    )


def test_the_horizon_can_be_kept_from_the_learners():
    def regret(learner, **options):
        return gb.compare(learner, ENV, 200, runs=2, **options).regret

    assert (regret(gb.Exp3(), tell_horizon=False) == regret(gb.Exp3("anytime"))).all()
    assert (regret(gb.Exp3()) != regret(gb.Exp3("anytime"))).any()


def test_names():
    learners = [gb.Exp3(), gb.Exp3(), gb.Exp3(rate=0.1), gb.Exp3(name="mine")]
    names = gb.compare(learners, ENV, 5).summary()["learner"].tolist()
    assert names == ["Exp3", "Exp3 (2)", "Exp3(rate=0.1)", "mine"]


def test_the_progress_bar_is_on_standard_error_and_only_on_a_terminal(capsys):
    gb.compare(gb.Exp3(), ENV, 1000, progress=True)
    shown = capsys.readouterr()
    assert "/20.0k" in shown.err
    assert not shown.out
    gb.compare(gb.Exp3(), ENV, 1000)
    assert not capsys.readouterr().err


def test_ctrl_c_is_not_lost_inside_the_compiler():
    script = """
import signal
from graphbandits._jit._entry import interrupts_between_passes
signal.signal(signal.SIGINT, signal.default_int_handler)
class Finalised:
    def __del__(self):  # Python drops an exception raised here, as it does in LLVM's callbacks.
        signal.raise_signal(signal.SIGINT)
try:
    with interrupts_between_passes():
        Finalised()
except KeyboardInterrupt:
    print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""
    assert run_python(script) == "True\n"


def bernoulli(graph):
    return gb.envs.Bernoulli([0.5] * len(graph), graph)


@pytest.mark.parametrize(
    ("learner", "env", "cause"),
    [
        (gb.Hedge(), ENV, "Hedge needs full information.*gb.Auto"),
        (gb.Exp3IX(), bernoulli(gb.graphs.apple_tasting()), "no self-loop on arm 1.*gb.Exp3G"),
        (gb.UCB(), bernoulli(gb.graphs.loopless_clique(2)), "no self-loop on arms 0, 1"),
        (gb.Auto(), bernoulli(gb.Graph([[1, 0], [1, 0]], ["a", "b"])), "nothing reveals arm 'b'"),
        (gb.Exp3IX(), bernoulli(gb.Graph([[1, 0.5], [0, 1]], weights="signal")), "no estimator"),
        (gb.Exp3(), gb.envs.Gaussian(MEANS, GRAPH, cutoff=None), "needs a loss range.*gb.Auto"),
    ],
)
def test_a_learner_that_does_not_fit_is_refused_unless_forced(learner, env, cause):
    with pytest.raises(gb.MismatchError, match=cause):
        gb.compare([gb.Uniform(), learner], env, 10**12)
    assert np.isfinite(gb.compare(learner, env, 200, check=False).regret).all()
    assert np.isfinite(gb.compare(type(learner)(check=False), env, 200).regret).all()


def test_a_learner_cannot_be_forced_to_run_without_its_graph():
    with pytest.raises(
        gb.MismatchError, match=r"never shown\. Use gb\.Auto\(\) or gb\.ThompsonN\(\)\.$"
    ):
        gb.compare(gb.Exp3IX(), bernoulli(gb.graphs.hidden(GRAPH)), 10, check=False)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gb.compare([], ENV, 10), "no learners"),
        (lambda: gb.compare([gb.Exp3], ENV, 10), "with the brackets"),
        (lambda: gb.compare("Exp3", ENV, 10), "expected a learner"),
        (lambda: gb.compare(gb.Exp3(), GRAPH, 10), "must be an environment"),
        (lambda: gb.compare(gb.Exp3(), ENV), "pass horizon="),
        (lambda: gb.compare(gb.Exp3(), ENV, 0), "horizon must be at least 1"),
        (lambda: gb.compare(gb.Exp3(), ENV, np.nan), "horizon must be a whole number"),
        (lambda: gb.compare(gb.Exp3(), ENV, 10**15), "above the limit"),
        (lambda: gb.compare(gb.Exp3(), ENVS[2], 301), "only 300 rounds"),
        (lambda: gb.compare(gb.Exp3(), ENV, 10, runs=0), "runs must be at least 1"),
        (lambda: gb.compare(gb.Exp3(), ENV, 10, runs=10**10), "above the limit"),
        (lambda: gb.compare(gb.Exp3(), ENV, 10, workers=0), "workers must be at least 1"),
        (lambda: gb.compare(gb.Exp3(), ENV, 10, seed=-1), "seed must be at least 0"),
        (lambda: gb.compare(gb.Exp3(), ENV, 10**11, delay=10**10), "above the limit"),
        (lambda: gb.compare(gb.Exp3(), ENV, 10, against="best"), "against must be one of"),
        (lambda: gb.compare(gb.Exp3(), ENVS[2], against="best_mean"), "known and fixed"),
        (lambda: gb.compare(gb.Exp3(), bernoulli(gb.graphs.hidden(3)), 10), "needs the edges"),
        (lambda: gb.compare(gb.Fixed("z"), ENV, 10), "unknown arm 'z'"),
        (lambda: gb.compare(gb.Exp3G(explore=[9]), ENV, 10), "unknown arm 9"),
        (lambda: gb.Exp3(rate=0), "rate must be greater than zero"),
        (lambda: gb.Exp3IX(rate=np.nan), "rate is NaN"),
        (lambda: gb.Hedge(rate="fast"), "'anytime', 'epochs'"),
        (lambda: gb.Exp3(mixing=2), "between 0 and 1"),
        (lambda: gb.Exp3G(explore=[]), "no arms"),
        (lambda: gb.Thompson("normal"), "posterior must be one of"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()
