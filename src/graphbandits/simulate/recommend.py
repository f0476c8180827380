"""What each learner would recommend to users modelled on a file of ratings."""

from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.validate import listed, whole_number
from graphbandits.envs.ratings import Ratings
from graphbandits.files.ratings import ItemFeatures, RatingLog
from graphbandits.graphs.completion import complete
from graphbandits.graphs.graph import Graph
from graphbandits.graphs.networks import similarity_network
from graphbandits.graphs.similarity import MOST_RANK, similarity_from_features, taste_features
from graphbandits.learners import Auto, Learner, SpectralTS, SpectralUCB
from graphbandits.problems.recommend import Recommend
from graphbandits.simulate.compare import compare
from graphbandits.simulate.results import Results
from graphbandits.simulate.standings import standings

_MOST_USERS = 500
_MOST_ITEMS_FACTORISED = 5000
_USUAL_ROUNDS = 100


class Modelled(NamedTuple):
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
        raise ValueError("there is one user, so pass --features or --similarity")
    replayed = order if source is not None else order[: len(order) // 2]
    is_replayed = np.isin(log.users, replayed)
    chooses = is_replayed if source is not None else ~is_replayed
    counts = np.bincount(log.items[chooses], minlength=len(log.item_names))
    is_kept = counts >= whole_number("min_ratings", min_ratings)
    names = [log.item_names[item] for item in np.flatnonzero(is_kept)]
    whose = "" if source is not None else " from the half of the users who give the similarity"
    if len(names) < 2:
        raise ValueError(
            f"fewer than two items have {min_ratings:,} ratings{whose}; lower --min-ratings"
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
) -> tuple[dict[str, Any], Results]:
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
    rival = "best item" if repeat else "best items, none of them twice"
    remarks = [
        *modelled.remarks,
        f"Each run draws one user. Regret is against that user's {rival}.",
    ]
    found = {"items": items, "modelled": True, "repeat": repeat, "sd": sd}
    return {**found, **standings(results), "remarks": remarks}, results
