"""An assessment as text."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from graphbandits.core.validation import listed
from graphbandits.graphs.measures.measure import Measure

Facts = dict[str, Any]

_MOST_LISTED = 5
MEASURE_TITLES = {
    "independence_number": "Independence number α",
    "largest_acyclic_subgraph": "Largest acyclic subgraph",
    "clique_cover": "Clique cover",
    "effective_independence_number": "Effective independence number α*",
    "weak_domination_number": "Weak domination number δ",
    "fractional_weak_domination_number": "Its fractional form δ*",
    "effective_dimension_2020": "Effective dimension (2020 definition)",
    "effective_dimension_2014": "Effective dimension (2014 definition)",
    "detectable_dimension": "Detectable dimension",
}
_WEIGHTS = {
    "signal": "the share of its observation that is not noise",
    "probability": "the chance that it reveals",
    "precision": "one over the variance of its noise",
}
_CLASSES = {
    "strong": "It is strongly observable: each arm reveals itself, or all the others reveal it.",
    "weak": "It is weakly observable: something reveals each arm, but some arms are revealed "
    "neither by themselves nor by all the others.",
    "unobservable": "It is unobservable: nothing reveals some arm, so it cannot be learnt.",
}


def in_words(facts: Facts, measures: dict[str, Measure]) -> str:
    parts = [_reading(facts), _worth(facts, measures), _learners(facts), _faults(facts)]
    return "\n\n".join([*filter(None, (paragraph(*part) for part in parts)), table_of(measures)])


def paragraph(*sentences: str) -> str:
    return textwrap.fill(" ".join(sentences), 88, break_on_hyphens=False)


def table_of(measures: dict[str, Measure]) -> str:
    width = max(len(MEASURE_TITLES[name]) for name in measures)
    rows = [f"{MEASURE_TITLES[name]:{width}}  {measure}" for name, measure in measures.items()]
    if not all(measure.exact for measure in measures.values()):
        rows += ["", "A range is a proven lower and upper bound. More seconds may narrow it."]
    return "\n".join(rows)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def _reading(facts: Facts) -> Iterator[str]:
    edges = (
        counted(facts["edges"] // 2, "two-way edge")
        if facts["symmetric"]
        else counted(facts["edges"], "directed edge")
    )
    loops = counted(facts["self_loops"], "self-loop")
    yield f"The graph has {counted(facts['arms'], 'arm')}, {edges} and {loops}."
    yield from facts["remarks"] or ["An edge from a to b means that playing a reveals b."]
    if facts["weights"]:
        yield f"An edge's weight is {_WEIGHTS[facts['weights']]}."


def _worth(facts: Facts, measures: dict[str, Measure]) -> Iterator[str]:
    if facts["arms"] == 1:
        yield "With one arm there is nothing to learn."
        return
    yield _CLASSES[facts["observability"]]
    rate, gain = facts["rate"], facts["gain"]
    if rate == "T":
        yield "Every learner's regret can grow in proportion to the number of rounds T."
        return
    symbol = "δ" if "δ" in rate else "α*" if "α*" in rate else "α"
    size = next(
        each for name, each in measures.items() if MEASURE_TITLES[name].endswith(f" {symbol}")
    )
    how = "at most" if symbol == "α*" else "of order"
    yield (
        f"Over many rounds T, the best possible regret against any losses is {how} {rate}, up to "
        f"logarithms, with {symbol} = {size}."
    )
    if facts["weights"] and symbol != "α*":
        yield "That is as if every observation were exact and certain; the weights can add to it."
        if "effective_independence_number" in measures:
            yield "So can what α* leaves out: not every arm reveals itself exactly."
    if gain and gain["upper"] == 1:
        yield "That is no better than the √(K T) of a bandit that ignores the graph."
    elif gain:
        factor, rounds = (_about(gain["lower"] ** n, gain["upper"] ** n) for n in (1, 2))
        yield (
            f"A bandit that ignores the graph has √(K T), with K = {facts['arms']:,}: about "
            f"{factor} times the regret, or {rounds} times the rounds to do as well."
        )
    elif facts["self_loops"] < facts["arms"]:
        yield "A bandit that ignores the graph cannot learn, as some arms do not reveal themselves."


def _about(low: float, high: float) -> str:
    return " to ".join(dict.fromkeys(f"{end:,.{end < 10:d}f}" for end in (low, high)))


def _learners(facts: Facts) -> Iterator[str]:
    if facts["arms"] == 1 or facts["observability"] == "unobservable":
        return
    learner, proved, horizon = facts["learner"], facts["proved_learner"], facts["horizon"]
    yield f"Use {learner}." if learner else "No built-in learner uses observations this noisy."
    if proved:
        yield f"For a proved bound, whatever losses are set in advance, use {proved}."
        bound, bandit = facts["bound"], facts["bandit_bound"]
        run = f"{counted(horizon, 'round')} with losses from 0 to 1"
        if bound >= horizon:
            yield f"Its bound says nothing yet after {run}."
        else:
            rival = f", against {bandit:,.0f} for gb.Exp3()" if bandit and bandit != bound else ""
            yield f"Its expected regret after {run} is at most {bound:,.0f}{rival}."
        if (
            proved == "gb.Exp3()"
            and facts["edges"]
            and facts["gain"]
            and facts["gain"]["upper"] > 1
        ):
            yield "At this size, the constants in the other bounds outweigh what the graph gains."


def _faults(facts: Facts) -> Iterator[str]:
    unseen, weak = facts["unobservable_count"], facts["weak_count"]
    if facts["arms"] == 1 or not (unseen or weak):
        return
    if unseen:
        arms = listed(facts["unobservable_arms"], _MOST_LISTED)
        yield f"Nothing reveals {counted(unseen, 'arm')} ({arms})."
        edges = _edges(facts["edges_to_learn"], unseen)
        yield f"Any edge into each would make it learnable, such as {edges}."
    if weak:
        verb, arms = "is" if weak == 1 else "are", listed(facts["weak_arms"], _MOST_LISTED)
        yield f"{counted(weak, 'arm')} {verb} weakly observable ({arms})."
    loops = _edges(facts["mending_edges"], unseen + weak)
    yield f"A self-loop on each arm at fault would make it strongly observable: {loops}."
    if instead := facts["edges_instead_of_loops"]:
        arm = instead[0][1]
        into_it = [edge for edge in instead if edge[1] == arm]
        yield f"In place of its self-loop, {arm!r} could have {_edges(into_it, len(into_it))}."


def _edges(edges: Sequence[tuple[Any, Any]], count: int) -> str:
    shown = ", ".join(f"{played!r} → {revealed!r}" for played, revealed in edges[:_MOST_LISTED])
    return shown + (f" and {count - _MOST_LISTED:,} more" if count > _MOST_LISTED else "")
