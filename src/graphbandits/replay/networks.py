"""What each learner would have done on a user's own ratings, influence network or roads."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.text import option
from graphbandits.core.validation import listed, whole_number
from graphbandits.envs.networks import Influence, Ratings
from graphbandits.envs.sets import Routing, delayed_times
from graphbandits.files.ratings import ItemFeatures, RatingLog
from graphbandits.graphs.base import Arm
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.networks import similarity_network
from graphbandits.graphs.routes.roads import Road, RoadNetwork
from graphbandits.graphs.similarity import (
    MOST_RANK,
    complete,
    similarity_from_features,
    taste_features,
)
from graphbandits.learners import (
    BARE,
    FPLIX,
    Auto,
    ComBand,
    FollowMap,
    GraphMOSS,
    Learner,
    SpectralTS,
    SpectralUCB,
)
from graphbandits.learners.base import Setting
from graphbandits.problems.networks import Recommend
from graphbandits.problems.route import Route
from graphbandits.replay.network_result import (
    BestNode,
    BestRoute,
    InfluenceFacts,
    NetworkReplay,
    RatingFacts,
    RoadFacts,
)
from graphbandits.simulate.compare import compare
from graphbandits.simulate.measurements import standings
from graphbandits.theory.fit import fits

_MOST_USERS = 500
_MOST_ITEMS_FACTORISED = 5000
_USUAL_ROUNDS = 100


class Modelled(NamedTuple):
    """Every user's rating of every item, as a model fills them in."""

    similarity: Graph
    ratings: Floats
    """A row for each user who may be replayed, in random order."""
    remarks: list[str]


def model_ratings(
    log: RatingLog,
    source: Graph | ItemFeatures | None = None,
    neighbours: int = 10,
    rank: int = 10,
    min_ratings: int = 10,
    seed: int = 0,
) -> Modelled:
    """Without a `source`, half of the users give the items and their similarity, and no more.

    The other half are replayed, from a model of their own ratings alone.
    """
    rank = whole_number("rank", rank, most=MOST_RANK)
    order = np.random.default_rng(whole_number("seed", seed, 0)).permutation(log.users.max() + 1)
    if source is None and len(order) < 2:
        raise ValueError(
            f"there is one user, so pass {option('features')} or {option('similarity')}"
        )
    replayed = order if source is not None else order[: len(order) // 2]
    is_replayed = np.isin(log.users, replayed)
    chooses = is_replayed if source is not None else ~is_replayed
    counts = np.bincount(log.items[chooses], minlength=len(log.item_names))
    is_kept = counts >= whole_number("min_ratings", min_ratings)
    names = [log.item_names[item] for item in np.flatnonzero(is_kept)]
    whose = "" if source is not None else " from the half of the users who give the similarity"
    if len(names) < 2:
        raise ValueError(
            f"fewer than two items have {min_ratings:,} ratings{whose}; "
            f"lower {option('min_ratings')}"
        )

    def part(rows: Any) -> tuple[Ints, Ints, Floats]:
        rows = rows & is_kept[log.items]
        if not rows.any():
            raise ValueError("the users to replay rated none of the other users' items")
        return log.users[rows], (np.cumsum(is_kept) - 1)[log.items[rows]], log.ratings[rows]

    if source is None:
        points = taste_features(*part(chooses), len(names), rank)
        similarity = similarity_from_features(points, neighbours, names)
    else:
        similarity = _among(source, names, neighbours)
    users, items, ratings = part(is_replayed)
    model = complete(users, items, ratings, (len(order), len(names)), rank)
    replayed = replayed[np.isin(replayed, users)]
    remarks = [
        f"{len(names):,} of {len(counts):,} items have at least {min_ratings:,} ratings{whose}.",
        f"The ratings replayed are modelled, not observed: a model of rank {rank} fills them in "
        f"for {len(replayed):,} {'other ' * (source is None)}users.",
    ]
    return Modelled(similarity, model.ratings(replayed[:_MOST_USERS]), [*log.remarks, *remarks])


def _among(source: Graph | ItemFeatures, names: list[str], neighbours: int) -> Graph:
    places = {str(item): place for place, item in enumerate(source.arms)}
    if unknown := [name for name in names if name not in places]:
        lacks = "similarity" if isinstance(source, Graph) else "features"
        hint = "; give an isolated item an edge of weight 0" * isinstance(source, Graph)
        raise ValueError(
            f"these rated items are not in the file of {lacks}: {listed(unknown)}{hint}"
        )
    kept = np.array([places[name] for name in names])
    if not isinstance(source, Graph):
        return similarity_from_features(source.rows[kept], neighbours, names)
    weights = similarity_network(source).to_matrix()[kept][:, kept]
    return similarity_network(weights).with_arms(names)


def replay_recommend(
    modelled: Modelled, rounds: int | None, repeat: bool, sd: float, runs: int, seed: int
) -> NetworkReplay:
    items = len(modelled.similarity)
    if rounds is None:
        rounds = _USUAL_ROUNDS if repeat else min(_USUAL_ROUNDS, (items + 1) // 2)
    if whole_number("rounds", rounds) > items and not repeat:
        raise ValueError(f"{rounds:,} rounds without a repeat need more than the {items:,} items")
    # The published constants are meant for rewards of size 1.
    size = float(np.abs(modelled.ratings - modelled.ratings.mean(axis=1)[:, None]).max(1).mean())
    learners: list[Learner] = [Auto(), SpectralTS(exploration=0.1 * size, name="SpectralTS")]
    if items <= _MOST_ITEMS_FACTORISED:
        learners.append(SpectralUCB(exploration=size, name="SpectralUCB"))
    learners.append(SpectralUCB(None, 1, size, penalty="flat", name="UCB without similarity"))
    env = Ratings(Recommend(modelled.similarity, repeat), modelled.ratings, sd)
    results = compare(learners, env, rounds, runs, seed)
    comparator = "best item" if repeat else "best items, none of them twice"
    remarks = [
        *modelled.remarks,
        f"Each run draws one user. Regret is against that user's {comparator}.",
    ]
    facts = RatingFacts(items, modelled=True, repeat=repeat, sd=sd)
    return NetworkReplay(results, standings(results), facts, remarks, "modelled")


_LEAST_DEFAULT_ROUNDS = 1000


def replay_influence(
    network: Graph, p: float | None, rounds: int | None, runs: int, seed: int
) -> NetworkReplay:
    weights = network.edges.target_weights
    if p is None and (weights == 1).all():
        raise ValueError(
            f"the file gives no probabilities; pass {option('p')}, the chance of a reaction"
        )
    if (heaviest := weights.max(initial=0)) * (1 if p is None else min(p, 1)) > 1:
        raise ValueError(
            f"the file has a weight of {heaviest:g}, which is no probability; "
            f"pass {option('ignore_weights')}, or a {option('p')} below {1 / heaviest:.3g}"
        )
    env = Influence(network, 1 if p is None else p)
    rounds = max(len(network), _LEAST_DEFAULT_ROUNDS) if rounds is None else rounds
    results = compare(
        [Auto(), BARE(), GraphMOSS()], env, whole_number("rounds", rounds), runs, seed
    )
    best = int(np.argmin(env.mean_losses))
    node, reach = network.labels[best], 0.0 - float(env.mean_losses[best])
    remarks = [
        f"The network has {len(network):,} nodes and {network.edge_count:,} edges, each way "
        "counted apart. Reactions are simulated, and learners see only who reacted.",
        *(each.replace("playing ", "").replace("reveals", "reaches") for each in network.remarks),
        f"Regret is against the best node, {node!r}, which reaches {reach:,.2f} a round.",
    ]
    facts = InfluenceFacts(len(network), p, BestNode(node, reach))
    return NetworkReplay(results, standings(results), facts, remarks, "simulated")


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
) -> NetworkReplay:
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
            remarks.append(
                f"With {option('all_paths')}, a route that takes {quickest:,.2f} is allowed too."
            )
    found = standings(results)
    learners_times = [each._replace(per_round=0.0 - each.per_round) for each in found.learners]
    found = replace(found, payoff="time", learners=learners_times)
    facts = RoadFacts(env.length is not None, len(problem.roads), BestRoute(list(route), time))
    return NetworkReplay(results, found, facts, remarks, "" if facts.recorded else "simulated")


def _node(network: RoadNetwork, text: str) -> Arm:
    return next((node for node in network.nodes if str(node) == text), text)


def _quickest(problem: Route, means: Mapping[Road, float]) -> tuple[tuple[Arm, ...], float]:
    times = np.array([means[road] for road in problem.roads])
    parts = problem.cheapest(times)
    return problem.action(int(parts[0]), parts), float(times[parts].sum())
