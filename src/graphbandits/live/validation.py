"""The checks on what a user asks of an agent and reports to it. They change nothing."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from graphbandits.core.arrays import Indices
from graphbandits.core.validation import MOST_ARMS, listed, number, require_few
from graphbandits.graphs.base import Arm, plain
from graphbandits.graphs.graph import Graph
from graphbandits.live.records import Outcome, PendingDecision, name_of
from graphbandits.live.spec import NO_PARTS, AgentSpec, Request, Revealed
from graphbandits.theory.fit import require_fit

PLAIN_NUMBERS = frozenset({float, int, bool, np.float64, np.int64})
_IMMUTABLE = PLAIN_NUMBERS | {str, np.bool_}


def checked_request(
    spec: AgentSpec, context: Any, available: Any, graph: Any, key: Any, terms: dict[str, Any]
) -> Request:
    """From the arguments of `choose`."""
    request = spec.request_on(spec.fixed_graph if graph is None else _checked_graph(spec, graph))
    if request.graph is None and spec.graph.shown == "before":
        raise TypeError("this agent is shown each round's graph first: pass graph= to choose")
    if not (terms or spec.terms) and (values := spec.features.plain_numbers(context)):
        request.row = np.array(values, np.float64)
        request.context = values
    elif context is not None or terms or spec.setting.features:
        context = list(context) if isinstance(context, Iterator) else context
        request.row = np.append(spec.features.row(context), _checked_terms(spec, terms))
        request.context = None if context is None else spec.features.as_list(context)
    if available is not None:
        request.allowed = _allowed_positions(spec, available)
    if key is not None:
        request.key = name_of("a key", key)
        if not request.key.strip():
            raise ValueError("the key is empty, so it cannot tell one decision from another")
    return request


def checked_outcome(
    decision: PendingDecision, keywords: dict[str, Any], graph: Any = None, instead: Arm = None
) -> Outcome:
    """From the arguments of `update`. `instead` is what was really played."""
    request = decision.request
    spec = request.spec
    played = decision.position
    by_arm = request.revealed
    if graph is None and by_arm is not None:
        graph = request.graph
    else:
        graph = _graph_after(spec, request.graph, graph)
        by_arm = spec.request_on(graph).revealed
    if instead is not None:
        instead = plain(instead)
        if (instead == decision.arm) is True:  # A missing value of pandas is neither.
            instead = None
        else:
            played = position_for(spec, instead)
    if spec.problem is not None:
        return _outcome_of_problem(decision, keywords, played, instead)

    keyword = "rewards" if "rewards" in keywords else "losses"
    given = keywords.get(keyword)
    if type(given) is not dict or len(keywords) != 1 or keyword == spec.units.refused:
        given = _values_by_arm(spec, keywords)
    revealed = _revealed_on_hidden_graph(spec, played, given) if by_arm is None else by_arm[played]
    if len(given) != len(revealed.arms) or by_arm is None:
        revealed = _reported_arms(request, played, keyword, given, revealed)

    values = []
    lowest, highest = spec.lowest, spec.highest
    for arm in revealed.arms:
        value: Any = given.get(arm)
        if type(value) not in PLAIN_NUMBERS or not lowest <= value <= highest:
            revealed = _reported_arms(request, played, keyword, given, revealed)
            return _with_unusual_values(decision, played, graph, revealed, keyword, given, instead)
        values.append(value)
    are_rewards = keyword == "rewards"
    return Outcome(
        decision, played, graph, revealed.positions, values, are_rewards, revealed.weights, instead
    )


def position_for(spec: AgentSpec, action: Arm) -> int:
    """Of an action that the user took. For an amount between the arms, see `Outcome.played`."""
    if spec.parts:
        raise ValueError("this problem learns only from the actions that it chose itself")
    problem = spec.censored_problem
    if problem is None or spec.labels.has(action):
        return spec.labels.position(action)
    if isinstance(spec.labels[0], bool) or list(spec.labels.all) != spec.amounts:
        return spec.labels.position(action)
    amounts, graph, last = problem.amounts, problem.graph, len(spec.labels) - 1
    above = int(np.searchsorted(amounts, number("played", action, min(0.0, amounts[0]))))
    places = np.arange(last + 1)
    if graph.is_complete:
        return min(above, last)
    if np.array_equal(graph.out_degrees, places + 1) and 0 in graph.edges.reveals(last):
        return above - 1
    if np.array_equal(graph.out_degrees, last + 1 - places) and above <= last:
        return above
    return -1


def _checked_graph(spec: AgentSpec, graph: Any) -> Graph:
    declared = spec.graph
    if spec.problem:
        raise TypeError("a problem has its own graph: leave out graph=")
    if not isinstance(graph, Graph):
        raise TypeError(f"graph must be a gb.Graph, not a {type(graph).__name__}")
    if graph.labels != declared.labels or graph.weights not in (None, declared.weights):
        raise ValueError("a round's graph must have the agent's arms, in order, and its weights")
    if graph is not declared and spec.check and spec.learner.check:
        if isinstance(declared, Graph) and not declared.has_self_loops:
            raise ValueError("for changing graphs without self-loops, use gb.graphs.supplied")
        if declared.has_self_loops and not graph.has_self_loops:
            raise ValueError("the agent was told of every self-loop, and this graph lacks some")
        if declared.observability == "strong" and graph.observability == "weak":
            raise ValueError("the agent was told of strongly observable graphs; this one is weak")
        require_fit(spec.learner, replace(spec.setting, graph=graph), has_range=True)
    return graph


def _graph_after(spec: AgentSpec, before: Graph | None, given: Any) -> Graph | None:
    if given is None or given is before:
        if before is None and spec.graph.shown == "after" and not spec.problem:
            raise TypeError("this agent is shown each round's graph afterwards: pass graph=")
        return before
    if before is not None:
        raise ValueError(
            "this decision's graph was settled when it was made; for graphs shown afterwards, "
            'create the agent with gb.graphs.supplied(arms, shown="after")'
        )
    return _checked_graph(spec, given)


def _checked_terms(spec: AgentSpec, terms: dict[str, Any]) -> Any:
    if terms and not spec.problem:
        raise TypeError(f"a decision on a graph takes no {listed(terms)}")
    numbers = spec.problem.checked_terms(terms) if spec.problem else ()
    if any(type(each) is not float and np.ndim(each) for each in numbers):
        raise TypeError("each term of one decision must be one number")
    return numbers


def _allowed_positions(spec: AgentSpec, available: Any) -> Indices | None:
    """None if every arm is allowed."""
    if spec.parts:
        raise TypeError("this problem's actions are sets of arms, so it takes no available=")
    if isinstance(available, str | bytes | Mapping) or not isinstance(available, Iterable):
        raise TypeError(f"available must list the arms that may be chosen, not {available!r}")
    require_few("available", available, MOST_ARMS)
    arms = [plain(arm) for arm in available]
    if not arms:
        raise ValueError("available is empty, so there is no arm to choose")
    if isinstance(arms[0], bool) and not isinstance(spec.labels[0], bool):
        raise TypeError("available must list the arms themselves, not True or False for each")
    positions = sorted(set(map(spec.labels.position, arms)))
    return None if len(positions) == len(spec.labels) else np.array(positions, np.int32)


def _outcome_of_problem(
    decision: PendingDecision, keywords: dict[str, Any], played: int, instead: Arm
) -> Outcome:
    request = decision.request
    spec = request.spec
    assert spec.problem
    for name, value in keywords.items():
        if type(value) not in _IMMUTABLE:
            keywords[name] = _own_copy(value)
    if spec.censored_problem is None:
        parts = NO_PARTS if decision.parts is None else decision.parts
        arms, losses, _ = spec.problem.seen(played, parts, keywords)
        return Outcome(
            decision, played, request.graph, arms, losses, False, (), instead, (), keywords
        )
    amount = spec.amounts[played] if instead is None or spec.labels.has(instead) else float(instead)
    hidden = (amount, *spec.censored_problem.values_behind(amount, keywords))
    return Outcome(decision, played, request.graph, (), (), False, (), instead, hidden, keywords)


def _own_copy(value: Any) -> Any:
    """Safe from whatever the user does with it afterwards."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | tuple):
        is_container = isinstance(value, Mapping) or hasattr(value, "shape")
        return copy.copy(value) if is_container else list(value)
    return value


def _values_by_arm(spec: AgentSpec, keywords: dict[str, Any]) -> dict[Arm, Any]:
    if len(keywords) != 1 or not ("losses" in keywords or "rewards" in keywords):
        given = f"; it was given {listed(keywords)}" if keywords else ""
        raise TypeError(f"update takes either losses={{arm: value}} or rewards=…{given}")
    ((keyword, values),) = keywords.items()
    if keyword == spec.units.refused:
        raise ValueError(
            f"the range was declared for {spec.units.declared}, so pass those, not {keyword}"
        )
    if not hasattr(values, "items"):
        raise TypeError(f"{keyword} must map each revealed arm to its value, not be {values!r}")
    by_arm = dict(values.items())
    if len(by_arm) != len(values):
        raise ValueError(f"{keyword} has more than one value for an arm")
    return by_arm


def _revealed_on_hidden_graph(spec: AgentSpec, played: int, given: dict[Arm, Any]) -> Revealed:
    """Whatever is reported was revealed."""
    positions = tuple(sorted(map(spec.labels.position, given)))
    certain = (spec.labels[played],) if spec.graph.has_self_loops else ()
    return Revealed(tuple(spec.labels[each] for each in positions), positions, (), certain)


def _reported_arms(
    request: Request, played: int, keyword: str, given: dict[Arm, Any], revealed: Revealed
) -> Revealed:
    """An arm left out is not a zero, and one added was not revealed. Either would be a bias."""
    required = revealed.certain
    if request.is_history:  # Whoever kept the old records may have had no use for the others.
        required = tuple({request.spec.labels[played]}.intersection(required))
    possible = set(revealed.arms)
    faults = []
    if missing := [arm for arm in required if arm not in given]:
        faults.append(f"lack {listed(missing)}")
    if extra := [arm for arm in given if arm not in possible]:
        faults.append(f"include {listed(extra)}, which it did not")
    if faults:
        reveals = listed(required) or "nothing"
        raise ValueError(
            f"this decision revealed {reveals}, but the {keyword} {' and '.join(faults)}"
        )
    kept = [place for place, arm in enumerate(revealed.arms) if arm in given]
    return Revealed(
        tuple(revealed.arms[place] for place in kept),
        tuple(revealed.positions[place] for place in kept),
        tuple(revealed.weights[place] for place in kept if revealed.weights),
        revealed.certain,
    )


def _with_unusual_values(
    decision: PendingDecision,
    played: int,
    graph: Graph | None,
    revealed: Revealed,
    keyword: str,
    given: dict[Arm, Any],
    instead: Arm,
) -> Outcome:
    """Numbers of other types are converted. One outside the range is noise, clipped or refused."""
    spec = decision.request.spec
    is_noisy = spec.graph.weights in ("signal", "precision")
    values: list[float] = []
    are_rewards = keyword == "rewards"
    outcome = Outcome(
        decision, played, graph, revealed.positions, values, are_rewards, revealed.weights, instead
    )
    for arm in revealed.arms:
        name = f"{keyword}[{arm!r}]"
        value = number(name, given[arm])
        if not (is_noisy or spec.scale.allows(value)):
            if not spec.units.clip:
                raise ValueError(
                    f"{name} is {value!r}, outside the range [{spec.lowest:g}, {spec.highest:g}]; "
                    "give the Agent a loss_range or reward_range that holds every value, or "
                    "clip=True"
                )
            value = min(max(value, spec.lowest), spec.highest)
            outcome.clipped += 1
        values.append(value)
    if outcome.clipped:
        outcome.raw = {keyword: dict(given)}
    return outcome
