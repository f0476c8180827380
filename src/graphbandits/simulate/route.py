"""How quickly each learner would have driven between two nodes of a user's own network."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphbandits.advice.fit import fits
from graphbandits.core.validate import whole_number
from graphbandits.envs.routing import Routing, delayed_times
from graphbandits.graphs.arms import Arm
from graphbandits.graphs.routes.roads import Road, RoadNetwork
from graphbandits.learners import FPLIX, Auto, ComBand, FollowMap
from graphbandits.learners.base import Setting
from graphbandits.problems.route import Route
from graphbandits.simulate.compare import compare
from graphbandits.simulate.results import Results
from graphbandits.simulate.standings import standings

_DEFAULT_ROUNDS = 500
_MOST_ROADS = {"FPLIX": 300, "ComBand": 200}  # Beyond these, they would take minutes.


def replay_route(
    network: RoadNetwork,
    trip: Sequence[str],
    times: Mapping[Road, Any] | None,
    rounds: int | None,
    runs: int,
    seed: int,
    **options: Any,
) -> tuple[dict[str, Any], Results]:
    """`times` has each road's mean, or its time in every round. `options` are `Routing`'s."""
    remarks = list(network.remarks)
    if times is None:
        times = delayed_times(network, seed)
        remarks.append("Each road's true mean is simulated, as 1 to 3 times the map's.")
    elif untimed := len(network.times.keys() - times.keys()):
        remarks.append(f"Roads left out for having no times: {untimed:,}.")
        timed = {road: time for road, time in network.times.items() if road in times}
        if not timed:
            raise ValueError("none of the network's roads has a time")
        nodes = {node for road in timed for node in road}
        network = replace(network, times=timed, zones=tuple(nodes.intersection(network.zones)))
    source, sink = (_node(network, text) for text in trip)
    env = Routing(network, source, sink, times, **options)
    problem, rounds = env.problem, (env.length or _DEFAULT_ROUNDS) if rounds is None else rounds
    learners, classic = [Auto(), FollowMap()], ComBand() if problem.only_total else FPLIX()
    if not fits(classic, Setting(env.graph, problem=problem, parts=env.parts)):
        remarks.append(f"{classic.label} is left out, since these roads form cycles.")
    elif len(problem.roads) > _MOST_ROADS[classic.label]:
        remarks.append(f"{classic.label} is left out, since it is slow on so many roads.")
    else:
        learners.append(classic)
    results = compare(learners, env, whole_number("rounds", rounds), runs, seed)
    means = {road: float(np.mean(np.atleast_1d(times[road])[:rounds])) for road in network.times}
    route, time = _quickest(problem, means)
    remarks += [
        f"Routes may use {len(problem.roads):,} of {len(network.times):,} one-way roads.",
        *["Each round's times are drawn around the means."] * env.is_random,
        f"Regret is against the best, {' → '.join(map(str, route))}, which takes {time:,.2f}.",
    ]
    if problem.left_out:
        quickest = _quickest(Route(network, source, sink, paths="all"), means)[1]
        if quickest < time * (1 - 1e-9):
            remarks.append(f"With --all-paths, a route that takes {quickest:,.2f} is allowed too.")
    found = standings(results)
    for each in found["learners"]:
        each["per_round"] = 0.0 - each["per_round"]
    best = {"route": list(route), "per_round": time}
    about = {"payoff": "time", "recorded": env.length is not None, "roads": len(problem.roads)}
    return {**found, **about, "best": best, "remarks": remarks}, results


def _node(network: RoadNetwork, text: str) -> Arm:
    return next((node for node in network.nodes if str(node) == text), text)


def _quickest(problem: Route, means: Mapping[Road, float]) -> tuple[tuple[Arm, ...], float]:
    times = np.array([means[road] for road in problem.roads])
    parts = problem.cheapest(times)
    return problem.action(int(parts[0]), parts), float(times[parts].sum())
