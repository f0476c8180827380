"""Features on their way from the user to a learner, and to the user's own code."""

import copy
import datetime
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import Spy, answer, spy_on

import graphbandits as gb
from graphbandits.learners.contextual.encoder import GAP, new_encoder

GRAPH = gb.graphs.full(2)
NAMES = ["size", "colour", "day"]
ROWS = [
    [1.5, "Red", datetime.datetime(2024, 2, 29, 13)],
    [None, "blue", datetime.datetime(1969, 12, 31, 23)],
    [-2e6, None, None],
    [0, "Green", datetime.datetime(2100, 3, 1)],
]
FRAME = pd.DataFrame(ROWS, columns=NAMES)


def live_rows(contexts, features):
    spy = Spy([], [])
    agent = gb.Agent(GRAPH, spy, features=features)
    for context in contexts:
        agent.choose(context)
    return np.array([turn.context for turn in spy.turns])


def table(contexts, rounds=4):
    return gb.envs.Table(np.eye(2)[np.arange(rounds) % 2], GRAPH, contexts=contexts)


def encoded(rows):
    encoder, features = new_encoder(rows.shape[1]), rows.shape[1]
    numbers, levels = np.zeros(rows.shape), np.zeros((len(rows), features + 4))
    for each in zip(rows, numbers, levels):
        encoder.encode(*each)
    return numbers, levels


@pytest.mark.parametrize(
    "contexts",
    [
        [dict(reversed(list(zip(NAMES, row)))) for row in ROWS],
        [row for _, row in FRAME.iterrows()],
        [FRAME.iloc[[n], ::-1] for n in range(4)],
        list(FRAME.to_numpy()),
        FRAME.convert_dtypes().to_dict("records"),
        [[size, f" {(c or '').upper()} ", day and day.isoformat()] for size, c, day in ROWS],
    ],
    ids=["dicts", "series", "frames", "arrays", "nullable", "text"],
)
def test_every_form_of_a_context_gives_one_row(contexts):
    np.testing.assert_array_equal(live_rows(contexts, NAMES), live_rows(ROWS, NAMES))


@pytest.mark.parametrize(
    "contexts",
    [
        ROWS,
        FRAME,
        FRAME.to_numpy(),
        FRAME.to_dict("list"),
        FRAME.to_dict("records"),
        FRAME.convert_dtypes(),
        FRAME.astype({"colour": "category"}),
        FRAME.astype({"colour": "category", "day": "category"}),
        FRAME.set_axis([7, 5, 3, 1]),
        FRAME.assign(day=FRAME["day"].dt.tz_localize("Asia/Tokyo")),
        [FRAME.iloc[0], *(FRAME.iloc[n, ::-1] for n in (1, 2, 3))],
    ],
)
def test_compare_shows_what_an_agent_does(contexts):
    shown = [turn.context for turn in spy_on(table(contexts)).turns]
    np.testing.assert_array_equal(shown, live_rows(ROWS, NAMES))


def test_a_masked_entry_is_a_gap():
    masked = np.ma.array([[1.0, 9.0]] * 4, mask=[[False, True]] * 4)
    np.testing.assert_array_equal(live_rows(masked, 2)[0], [1, math.nan])
    np.testing.assert_array_equal(table(masked).contexts[0], [1, math.nan])


def test_dates_give_their_calendar():
    days = pd.date_range("1895-01-01", "2105-01-01", periods=1500).floor("s")
    levels = encoded(table(pd.DataFrame({"day": days}), 1500).contexts)[1]
    expected = [days.day_of_week, days.hour, days.month - 1, np.minimum((days.day - 1) // 5, 5)]
    np.testing.assert_array_equal(levels[:, 1:].T, expected)


def test_gaps_and_late_categories_get_levels_of_their_own():
    colours = ["red"] * 50 + [None, "blue", "RED", "blue"]
    levels = encoded(live_rows([[each] for each in colours], 1))[1][:, 0]
    assert levels[50] == GAP
    assert levels[52] == levels[0] != levels[51] == levels[53] != GAP


def test_scaling_ignores_units_and_outlives_an_outlier():
    values = np.random.default_rng(0).normal(size=(500, 1))
    numbers = encoded(values - 9)[0]
    np.testing.assert_allclose(encoded(1e9 * values - 1e12)[0], numbers, atol=1e-9)
    values[100] = 1e90
    assert np.corrcoef(encoded(values - 9)[0][200:, 0], numbers[200:, 0])[0, 1] > 0.99


def test_nothing_looks_ahead():
    rng = np.random.default_rng(0)
    contexts, losses = rng.normal(size=(300, 2)), rng.random((300, 2))
    other = np.vstack([contexts[:150], 1e6 * contexts[150:]])
    first, second = (
        gb.compare(gb.LinUCB(), gb.envs.Table(losses, GRAPH, contexts=each), runs=1, checkpoints=2)
        for each in (contexts, other)
    )
    assert first.loss[0, 0, 0] == second.loss[0, 0, 0]
    assert first.loss[0, 0, 1] != second.loss[0, 0, 1]


@pytest.mark.parametrize(
    ("context", "message"),
    [
        ([1.0], "1 values for 2 features"),
        (np.zeros(3), "3 values for 2 features"),
        ({"a": 1, "c": 2}, "unknown feature 'c'"),
        ({"a": 1}, "lacks 'b'"),
        ([1, math.inf], "'b' must be finite"),
        (np.array([1, -math.inf]), "'b' must be finite"),
        (pd.DataFrame({"a": [1], "b": [math.inf]}), "'b'.* must be finite"),
        ([1, 10**400], "'b' must be finite"),
        ([1, [2]], "'b' must be a number, text"),
        ({1.0, 2.0}, "no order"),
        (pd.DataFrame({"a": [1, 2], "b": [1, 2]}), "2 rows"),
        (None, "needs a context"),
    ],
)
def test_a_bad_context_is_refused_and_changes_nothing(context, message):
    agent = gb.Agent(GRAPH, gb.LinTS(), features=["a", "b"], seed=0)
    answer(agent, agent.choose([1, 2]), [0, 1])
    twin = copy.deepcopy(agent)
    with pytest.raises((ValueError, TypeError), match=message):
        agent.choose(context)
    assert [agent.choose([n, 1]) for n in range(20)] == [twin.choose([n, 1]) for n in range(20)]


@pytest.mark.parametrize(
    ("contexts", "message"),
    [
        (np.zeros((3, 2)), "3 rows for 4 rounds"),
        ([[1, 2], [1, 2], [1], [1, 2]], "1 values for 2 features"),
        ([{"a": 1}] * 3 + [{"b": 1}], "unknown feature 'b'"),
        (pd.DataFrame({"a": [1, 2, math.inf, 4]}), r"'a'\[2\] must be finite"),
        (pd.DataFrame(np.zeros((4, 2)), columns=["a", "a"]), "more than once"),
    ],
)
def test_a_bad_table_of_contexts_is_refused(contexts, message):
    with pytest.raises(ValueError, match=message):
        table(contexts)


def told_to_an_expert(play):
    told = []
    play(gb.Exp4G([lambda context: told.append(context) or 0]))
    return told


def test_users_code_gets_the_features_as_given():
    def live(learner):
        agent = gb.Agent(GRAPH, learner, features=NAMES)
        return [agent.choose(row) for row in ROWS]

    for play in (live, lambda learner: gb.compare(learner, table(FRAME), runs=1)):
        told = told_to_an_expert(play)
        assert told[0] == dict(zip(NAMES, ROWS[0]))
        pd.testing.assert_frame_equal(pd.DataFrame(told), FRAME)


def test_unnamed_features_come_as_an_array_and_terms_by_name():
    (told,) = told_to_an_expert(lambda each: gb.Agent(GRAPH, each, features=2).choose([3, 1e9]))
    assert told.dtype == float
    assert told.tolist() == [3, 1e9]
    bid = gb.problems.Bid([0, 1], value=(0, 9))
    assert told_to_an_expert(lambda each: gb.Agent(bid, each).choose(value=7)) == [{"value": 7}]


def test_spellings_survive_pickling():
    assert "Red" in pickle.loads(pickle.dumps(table(FRAME))).feature_names.spellings.values()


@pytest.mark.parametrize("sd", [None, 0.5])
def test_the_contextual_environments_losses_follow_its_contexts(sd):
    weights, offsets = np.array([[1.0, -1.0], [0.0, 0.5]]), np.array([0.2, 0.0])
    env = gb.envs.Contextual(weights, GRAPH, offsets, sd)
    spy = spy_on(env, 3000, delay=2)
    contexts = np.array([each.context for each in spy.feedback])
    low, high = env.loss_range
    losses = low + (high - low) * np.array([each.losses for each in spy.feedback])
    means = offsets + np.array([turn.context for turn in spy.turns]) @ weights
    means = means if sd else 1 / (1 + np.exp(-means))
    errors = losses - means[: len(losses)]
    assert abs(np.cov(contexts.T) - np.eye(2)).max() < 0.1
    assert abs(errors.T @ np.column_stack([contexts, np.ones(len(errors))])).max() < 100
    regret = gb.compare(gb.Fixed(0), env, 3000, runs=1).regret[0, 0, -1]
    assert regret == pytest.approx((means[:, 0] - means.min(axis=1)).sum())
