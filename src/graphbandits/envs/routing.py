import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from graphbandits.core.rng import settled_seed
from graphbandits.envs.sets import Sets
from graphbandits.graphs.arms import Arm
from graphbandits.graphs.routes.roads import RoadNetwork, as_road_network, true_times
from graphbandits.problems.route import Route

_MOST_DELAY = 3.0


class Routing(Sets):
    """Trips from `source` to `sink`. Learners know the map's times, and not the true ones.

    Every learner has the same routes, and regret is against the best of those. For `feedback`,
    `paths` and `avoid`, see `gb.problems.Route`. For `noise`, see `Sets`.

    Args:
        network: Anything that `gb.graphs.road_network` takes.
        times: Each road's true mean, as `{road: time}`, a network or a file such as TNTP's flows.
            Or else each road's time in every round, as `{road: times}` or a frame with a column
            for each road. By default each mean is the map's times a number drawn from 1 to 3.
        seed: For those numbers.

    >>> import graphbandits as gb
    >>> env = gb.envs.Routing(gb.graphs.street_grid(18, 18), (0, 0), (17, 17))
    >>> env.problem.route_count
    2333606220
    """

    problem: Route

    def __init__(
        self,
        network: Any,
        source: Arm,
        sink: Arm,
        times: Any = None,
        *,
        feedback: str = "roads",
        noise: float | str | None = None,
        paths: str = "forward",
        avoid: Iterable[Arm] = (),
        seed: int | None = 0,
    ) -> None:
        problem = Route(network, source, sink, feedback, paths=paths, avoid=avoid)
        if times is None:
            times = delayed_times(problem.network, seed)
        elif isinstance(times, str | os.PathLike | RoadNetwork) or hasattr(times, "is_directed"):
            times = true_times(as_road_network(times), "times")
        elif not hasattr(times, "keys"):
            raise TypeError("times must name its roads, as {(from, to): time} does")
        super().__init__(problem, times, noise)


def delayed_times(network: RoadNetwork, seed: int | None) -> dict[Any, float]:
    factors = np.random.default_rng(settled_seed(seed)).uniform(1, _MOST_DELAY, len(network.times))
    return {road: time * by for (road, time), by in zip(network.times.items(), factors.tolist())}
