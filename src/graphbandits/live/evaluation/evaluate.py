"""`gb.evaluate`, on an agent's log or on a user's own frame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from graphbandits.core.features import Features
from graphbandits.core.validation import number, one_of
from graphbandits.graphs.base import FeedbackGraph
from graphbandits.learners.baselines import Uniform
from graphbandits.live.evaluation.methods import METHODS, PolicyEstimate, PolicyStudy, policies_for
from graphbandits.live.evaluation.rounds import Rounds
from graphbandits.live.spec import AgentSpec, Units
from graphbandits.problems.base import Problem

if TYPE_CHECKING:
    import pandas as pd


def evaluate(
    log: Any,
    graph_or_problem: FeedbackGraph | Problem,
    policy: Any = None,
    *,
    method: str | Sequence[str] | None = None,
    confidence: float = 0.95,
    logging: Any = None,
    features: Sequence[str] | None = None,
    loss_range: tuple[float, float] | None = None,
    reward_range: tuple[float, float] | None = None,
) -> "pd.DataFrame":
    """What a policy would have earned in a round, from a log of your own decisions.

    The intervals hold however the logger adapted, and at every length of the log at once. Where
    the log cannot answer, the estimate is NaN and the note says why. See docs/evaluation.md.

    Args:
        log: A frame or a dict of columns, oldest first: `arm`, the outcome, and any `probability`.
        graph_or_problem: What each decision revealed.
        policy: An arm, a dict of each arm's probability, or a function from a context to either.
            A list gives several, and None each arm in turn.
        method: "ips", "snips", "dr", "revealed" or "bounds", or a list of them. By default, the
            best that the log allows.
        confidence: Of the intervals.
        logging: The logger's probabilities if they never changed: "uniform", or a dict by arm.
        features: The columns that make up a context.
        loss_range: The lowest and highest loss. Without one, those in the log have to serve.
        reward_range: The same, for rewards.

    >>> import graphbandits as gb
    >>> log = {"arm": [10, 20, 20], "sold": [10, 12, 20]}
    >>> gb.evaluate(log, gb.problems.Stock([10, 20], price=5, cost=3), 10).estimate.item()
    20.0
    """
    from graphbandits.live.evaluation.own_log import rounds_in

    if isinstance(graph_or_problem, Problem) and not (loss_range is reward_range is None):
        raise ValueError("a problem knows its own range: leave out the range")
    units = Units(loss_range, reward_range, assume_unit=False, clip=False)
    named = Features(0 if features is None else features)
    spec = AgentSpec(graph_or_problem, Uniform(), units, named, None, check=False)
    return evaluated(rounds_in(log, spec, logging), policy, method, confidence)


def evaluated(
    rounds: Rounds, policy: Any, method: str | Sequence[str] | None, confidence: float
) -> "pd.DataFrame":
    import pandas as pd

    if rounds.spec.setting.parts:
        raise ValueError("policies can be evaluated only where an action is one arm")
    miss = 1 - number("confidence", confidence, 0.5, 1 - 1e-12)
    methods: list[Any] = list(method) if isinstance(method, list | tuple) else [method]
    for each in methods:
        if each is not None:
            one_of("method", each, METHODS)
    rows = []
    for each in policies_for(policy, rounds):
        study = PolicyStudy(rounds, each, miss)
        for name in methods:
            name = name or study.usual_method()
            *numbers, note = study.find(name)
            rows.append((each.name, name, *numbers, study.revealed, note))
    table = pd.DataFrame(
        rows, columns=["policy", "method", *PolicyEstimate._fields[:-1], "revealed", "note"]
    )
    table.attrs.update(unit=rounds.unit, without_outcome=rounds.without_outcome)
    return table
