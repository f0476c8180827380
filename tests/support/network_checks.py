"""Checks like `gb.check_learner`'s, on larger networks and with a store."""

import pickle

import numpy as np
import pytest

import graphbandits as gb


def drive(agent, outcome_of, rounds, delay=0, decisions=()):
    decisions = list(decisions)
    while len(decisions) < rounds:
        decisions.append(agent.choose())
        if len(decisions) > delay:
            agent.update(decisions[-1 - delay], **outcome_of(decisions[-1 - delay].arm))
    return decisions


def plays(learner, problem, outcome_of, rounds, seed=0, **options):
    agent = gb.Agent(problem, learner, seed=seed, horizon=rounds)
    return [each.arm for each in drive(agent, outcome_of, rounds, **options)]


def check_on_problem(learner, env, outcome_of, rounds):
    """The environment must have no noise, and `outcome_of(arm)` must be what it gives."""
    for delay in (0, 3):
        arms = plays(learner, env.problem, outcome_of, rounds, delay=delay)
        assert arms == plays(learner, env.problem, outcome_of, rounds, delay=delay)
        results = gb.compare(learner, env, rounds, runs=3, workers=1, delay=delay)
        assert results.loss[0, 0] == pytest.approx(
            env.mean_losses[arms].cumsum()[results.rounds - 1]
        )

    agent = gb.Agent(env.problem, learner, seed=1, horizon=rounds)
    first = drive(agent, outcome_of, rounds // 2, delay=2)
    twin = pickle.loads(pickle.dumps(agent, 5))  # Older protocols cost another compilation.
    assert drive(twin, outcome_of, rounds, 2, first) == drive(agent, outcome_of, rounds, 2, first)
    assert twin.explain() == agent.explain()

    agent = gb.Agent(env.problem, learner, seed=2, horizon=rounds // 2)
    late = []
    for _ in range(rounds // 3):
        first, _never_answered, third = agent.choose(), agent.choose(), agent.choose()
        agent.update(third, **outcome_of(third.arm))
        agent.update(first, **outcome_of(first.arm))
        late += [first.arm, third.arm]
    assert env.mean_losses[late[len(late) // 2 :]].mean() < np.mean(env.mean_losses)


def check_live(learner, problem, outcome_of, store):
    """A store resumes exactly, and only what is available is chosen."""
    kept = gb.Agent(problem, learner, seed=0, horizon=60)
    with gb.Agent(problem, learner, seed=0, horizon=60, store=store) as stored:
        first = drive(stored, outcome_of, 8)
    with gb.Agent.open(store) as stored:
        resumed = drive(stored, outcome_of, 16, decisions=first)
    assert [each.arm for each in resumed] == [each.arm for each in drive(kept, outcome_of, 16)]
    for _ in range(10):
        decision = kept.choose(available=range(10, 40))
        assert decision.arm >= 10
        kept.update(decision, **outcome_of(decision.arm))
    kept.update(kept.choose(), played=resumed[0].arm, **outcome_of(resumed[0].arm))
    return kept
