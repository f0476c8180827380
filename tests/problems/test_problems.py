import itertools
import math
import pickle

import numpy as np
import pytest
from helpers import Spy, spy_on
from problem_cases import CASES, GRID, load_seen, play, served

import graphbandits as gb
from graphbandits.problems import Approve, Bid, Custom, Dose, Price, Reserve, Stock, Timeout

each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def every_pair(case):
    """Spy plays the arms in turn, so these rounds pair each value with each arm."""
    return list(itertools.product(case.values, case.problem.graph.arms))


@each_case
def test_an_edge_is_there_if_and_only_if_every_outcome_settles_it(case):
    graph = case.problem.graph
    for played, other in itertools.product(graph.arms, repeat=2):
        settled = all(
            case.payoff(other, one) == case.payoff(other, two)
            for one, two in itertools.combinations(case.values, 2)
            if case.outcome(played, one) == case.outcome(played, two)
        )
        if other in graph.reveals(played):
            assert settled
        elif not isinstance(case.problem, Dose):  # The lowest dose may still be too high.
            # No edge leads to an arm whose payoff is known in advance.
            assert not settled or len({case.payoff(other, value) for value in case.values}) == 1


@each_case
def test_feedback_by_enumeration_in_the_simulator_and_live(case):
    problem, pairs = case.problem, every_pair(case)
    values, live = [value for value, _ in pairs], Spy([], [])
    play(gb.Agent(problem, live), case, values)
    simulated = spy_on(gb.envs.Replay(problem, values))
    worst, best = problem.payoff_range
    for spy in (live, simulated):
        assert len(spy.feedback) == len(pairs)
        for (value, arm), feedback in zip(pairs, spy.feedback):
            arms = problem.graph.labels.at(feedback.arms)
            assert arms == problem.graph.reveals(arm)
            capped = np.minimum(value, 9) if isinstance(problem, Reserve) else value
            losses = [(best - case.payoff(each, capped)) / (best - worst) for each in arms]
            assert feedback.losses == pytest.approx(losses, abs=1e-9)
            assert ((feedback.losses >= 0) & (feedback.losses <= 1)).all()
    assert np.array_equal(*([f[-7:-3] for f in spy.feedback] for spy in (live, simulated)), True)


@each_case
def test_the_bounds_hold_exactly_the_values_with_the_same_outcome(case):
    pairs = every_pair(case)
    spy = spy_on(gb.envs.Replay(case.problem, [value for value, _ in pairs]))
    numbers = case.problem.checked_values(case.values)
    for (value, arm), feedback in zip(pairs, spy.feedback):
        lows, highs = (feedback.low, feedback.second_low), (feedback.high, feedback.second_high)
        for other, row in zip(case.values, numbers):
            inside = all(low <= each <= high for low, each, high in zip(lows, row, highs))
            assert inside == (case.outcome(arm, other) == case.outcome(arm, value))


@each_case
def test_totals_are_in_the_users_units(case):
    values, arms = case.history(50), case.problem.graph.arms
    totals = [sum(case.payoff(arm, value) for value in values) for arm in arms]
    env = gb.envs.Replay(case.problem, values)
    summary = gb.compare([gb.Fixed(arm) for arm in arms], env, runs=1).summary()
    assert summary[case.problem.payoff_name].tolist() == pytest.approx(totals)
    assert summary["regret"].tolist() == pytest.approx([max(totals) - each for each in totals])


@each_case
def test_a_problem_is_made_again_from_its_arguments_or_a_pickle(case):
    problem = case.problem
    for copy in (type(problem)(**problem.arguments()), pickle.loads(pickle.dumps(problem))):
        assert (repr(copy), copy.payoff_range) == (repr(problem), problem.payoff_range)
        assert copy.graph.arms == problem.graph.arms


def test_terms_come_with_each_decision_and_end_its_context():
    stock, live = Stock(GRID, price=(4, 8), cost=(1, 3)), Spy([], [])
    agent = gb.Agent(stock, live, features=["rain"])
    decisions = [agent.choose([0.5], price=price, cost=2) for price in (5, 6)]
    for decision in decisions:
        agent.update(decision, sold=min(decision.arm, 1))
    simulated = spy_on(gb.envs.Replay(stock, [1, 1], [[0.5]] * 2, price=[5, 6], cost=2))
    assert stock.payoff_range == pytest.approx((-27, 63))
    for spy in (live, simulated):
        assert spy.feedback[1].context.tolist() == [0.5, 6, 2]
        assert spy.feedback[1].losses == pytest.approx([63 / 90, (63 - 2) / 90])


def test_a_cut_off_log_shows_no_more_than_it_knows():
    stock = Stock(GRID, 5, 3)
    env = gb.envs.Replay(stock, [4] * 4, cut_off=[True] * 4)
    blind = type("Blind", (Spy,), {"reads_losses": lambda self, setting: False})([], [])
    assert gb.compare(blind, env, runs=1).summary()["profit"][0] == 0 + 4 + 5 - 7
    assert [(f.low, f.high) for f in blind.feedback] == [(n, math.inf) for n in (0, 2, 4, 4)]
    with pytest.raises(ValueError, match="cut off"):
        gb.compare(gb.Exp3IX(), env)


def test_a_job_cut_off_at_the_limit_did_not_finish():
    env = gb.envs.Replay(Timeout([1, 9], penalty=100), [9, 9], cut_off=[True, False])
    assert gb.compare(gb.Fixed(9), env, runs=1).summary()["payoff"][0] == -118
    gb.compare(gb.Exp3IX(), env)


def test_histories_as_users_hold_them():
    assert Reserve(GRID).checked_values([[3, 8, 1], [], [2]]).tolist() == [[8, 3], [0, 0], [2, 0]]
    assert Reserve(GRID).checked_values(np.array([[4, np.nan]])).tolist() == [[4, 0]]
    assert Dose([10, 20, 40]).checked_values([3, 16, 29, 31]).ravel().tolist() == [0, 1, 1, 2]
    banded = Dose(["a", "b", "c"], bands=[21, 49])
    assert banded.checked_values([20, 21, 48, 49]).ravel().tolist() == [0, 1, 1, 2]


def test_own_functions_that_do_not_compile_run_as_python():
    table = {1: 0.5, 2: 1.0}
    problem = Custom([1, 2], lambda action, value: table[action] * value, load_seen, range(9))
    with pytest.warns(gb.SlowCodeWarning):
        summary = gb.compare(gb.Fixed(2), gb.envs.Replay(problem, [3, 4]), runs=1).summary()
    assert summary["payoff"][0] == 7


def reported(problem, arm, **outcome):
    agent = gb.Agent(problem, Spy([], []))
    while (decision := agent.choose()).arm != arm:
        pass
    agent.update(decision, **outcome)


STOCK, BID, TIMEOUT = Stock(GRID, 5, 3), Bid(GRID, 7), Timeout(GRID, 10)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Stock([], 5, 3), "no levels"),
        (lambda: Stock(80, 5, 3), r"such as range\(81\)"),
        (lambda: Stock([1, 1], 5, 3), "more than once"),
        (lambda: Stock([-1, 1], 5, 3), "0 or more"),
        (lambda: Stock([0], 5, 3), "above zero"),
        (lambda: Stock(range(10**7), 5, 3), "above the limit"),
        (lambda: Stock([0, 1], 3, 5), "must be above cost"),
        (lambda: Stock([0, 1], np.nan, 5), "price is NaN"),
        (lambda: Stock([0, 1], 5, 3, salvage=4), "salvage"),
        (lambda: Bid(GRID, shown="sometimes"), "shown must be one of"),
        (lambda: Price([1, 2], cost=2), "above the cost"),
        (lambda: Dose([5]), "at least two"),
        (lambda: Dose([1, 2, 3], bands=[2]), "2 rising amounts"),
        (lambda: Custom([1], served, lambda a, v: (a, a), range(5)), "leaves that value out"),
        (lambda: Custom([1], served, lambda a, v: (0, v), range(5)), "something else"),
        (lambda: Custom([1], served, lambda a, v: v, range(5)), "a pair of numbers"),
        (lambda: gb.envs.Replay(STOCK, [1, np.nan]), r"demand\[1\] is NaN"),
        (lambda: gb.envs.Replay(STOCK, [1, -2]), "0 or more"),
        (lambda: gb.envs.Replay(STOCK, [1, 2], cut_off=[True]), "each of the 2 rounds"),
        (lambda: gb.envs.Replay(Approve(1, 1), [1, 2]), "but one is 2"),
        (lambda: gb.envs.Replay(Reserve(GRID), [1, 2]), "rows and columns"),
        (lambda: gb.envs.Replay(Bid(GRID), [1, 2]), "needs value="),
        (lambda: gb.envs.Replay(Bid(GRID), [1, 2], value=[3]), "1 rows for 2 rounds"),
        (lambda: gb.Agent(Bid(GRID), gb.Exp3IX()), r"value=\(lowest, highest\)"),
        (lambda: gb.Agent(Bid(GRID, (0, 9)), Spy([], [])).choose(value=10), "between 0 and 9"),
        (lambda: gb.Agent(Bid(GRID), Spy([], [])).choose(value=[1]), "one number"),
        (lambda: gb.Agent(STOCK, Spy([], [])).choose(price=6), "price=None"),
        (lambda: gb.Agent(STOCK, Spy([], [])).choose(prize=6), "no term 'prize'"),
        (lambda: gb.Agent(STOCK, loss_range=(0, 1)), "its own range"),
        (lambda: reported(STOCK, 2, sold=3), "only 2 were"),
        (lambda: reported(STOCK, 2, sold=-1), "0 or more"),
        (lambda: reported(STOCK, 2, demand=1), "sold=…, not 'demand'"),
        (lambda: reported(BID, 5, won=False), "needs rival"),
        (lambda: reported(BID, 5, won=True, rival=3), "has no rival"),
        (lambda: reported(BID, 5, won=False, rival=3), "cannot have lost"),
        (lambda: reported(BID, 5, won="no"), "True or False"),
        (lambda: reported(Reserve(GRID), 5, bids=[7, 3]), "did not reach"),
        (lambda: reported(TIMEOUT, 5, elapsed=6, finished=True), "cannot have finished"),
        (lambda: reported(TIMEOUT, 5, elapsed=1, finished=False), "was not cut off"),
        (lambda: reported(Approve(1, 1), True), "is good="),
        (lambda: reported(Approve(1, 1), False, good=True), "is nothing"),
        (lambda: reported(Dose([1, 2]), 1, response="fine"), "must be one of"),
        (lambda: reported(CASES["custom"].problem, 1, value=9), "shows no value"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()
