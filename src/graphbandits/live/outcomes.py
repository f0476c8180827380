"""Losses or rewards as a user reports them, and their checks."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphbandits.core.arrays import Bools, Indices
from graphbandits.core.scale import Scale, checked_range, scale_for
from graphbandits.core.validate import listed, number
from graphbandits.graphs.arms import Arm, Labels
from graphbandits.graphs.graph import Graph


class Revealed(NamedTuple):
    """The arms that an update may report on, in the order in which a learner is to get them."""

    arms: tuple[Arm, ...]
    positions: Sequence[int]
    weights: Sequence[float]
    certain: tuple[Arm, ...]
    """Those that it must report on."""
    certain_set: frozenset[Arm]

    def with_certain(self, certain: tuple[Arm, ...]) -> "Revealed":
        return self._replace(certain=certain, certain_set=frozenset(certain))


def revealed_in(graph: Graph, played: int) -> Revealed:
    edges = graph.edges
    span = slice(edges.out_start.item(played), edges.out_stop.item(played))
    targets = edges.targets[span]
    arms, positions = graph.labels.at(targets), tuple(targets.tolist())
    weights = tuple(edges.target_weights[span].tolist()) if graph.weights else ()
    certain = arms
    if len(arms) > 1 or weights:
        sure = targets[np.equal(weights, 1)] if graph.weights == "probability" else targets
        certain = graph.labels.at(np.sort(sure))
    return Revealed(arms, positions, weights, certain, frozenset(certain))


def revealed_by_any(graph: Graph, played: Indices) -> Bools:
    edges, room = graph.edges, len(graph.edges.targets) + 1
    revealed = np.zeros(len(graph), np.bool_)
    if len(played) == 1:
        revealed[edges.reveals(played[0])] = True
        return revealed
    # Slices overlap, so count those that cover each place.
    opened = np.bincount(edges.out_start[played], minlength=room)
    closed = np.bincount(edges.out_stop[played], minlength=room)
    revealed[edges.targets[(opened - closed).cumsum()[:-1] > 0]] = True
    return revealed


def revealed_unseen(labels: Labels, played: int, reported: Any, self_loops: bool) -> Revealed:
    """Where the graph is never shown, whatever is reported was revealed."""
    positions = sorted(labels.position(arm) for arm in reported)
    certain = (labels[played],) if self_loops else ()
    arms = tuple(labels[position] for position in positions)
    return Revealed(arms, positions, [], certain, frozenset(certain))


class Units:
    """The range that was declared, and whether it is one of losses or of rewards."""

    def __init__(self, loss_range: Any, reward_range: Any, assume_unit: bool, clip: bool) -> None:
        if loss_range is not None and reward_range is not None:
            raise ValueError("pass loss_range or reward_range, not both")
        self.clip = clip
        self.declared = "" if loss_range is None else "losses"
        bounds = (0.0, 1.0) if assume_unit else None
        if loss_range is not None:
            bounds = checked_range("loss_range", loss_range)
        elif reward_range is not None:
            self.declared, bounds = "rewards", checked_range("reward_range", reward_range)
        if clip and bounds is None:
            raise ValueError("clip=True needs a loss_range or a reward_range to clip to")
        self.bounds, self.scale = bounds, scale_for(bounds)

    def reported(self, outcome: dict[str, Any]) -> tuple[str, Mapping[Arm, Any]]:
        """Which of `losses` and `rewards` was passed, and its values by arm."""
        if len(outcome) != 1 or not ("losses" in outcome or "rewards" in outcome):
            given = f"; it was given {listed(outcome)}" if outcome else ""
            raise TypeError(f"update takes either losses={{arm: value}} or rewards=…{given}")
        ((kind, values),) = outcome.items()
        if self.declared and kind != self.declared:
            raise ValueError(
                f"the range was declared for {self.declared}, so pass those, not {kind}"
            )
        if type(values) is dict:
            return kind, values
        if not hasattr(values, "items"):
            raise TypeError(f"{kind} must map each revealed arm to its value, not be {values!r}")
        by_arm = dict(values.items())
        if len(by_arm) != len(values):
            raise ValueError(f"{kind} has more than one value for an arm")
        return kind, by_arm

    def checked(
        self, kind: str, values: Mapping[Arm, Any], arms: tuple[Arm, ...], noisy: bool
    ) -> tuple[list[float], int]:
        """The arms' values, and how many were clipped. A noisy one may lie outside the range."""
        scale, numbers, clipped = self.scale, [], 0
        for arm in arms:
            value = values[arm]
            if type(value) is not float or not scale.allows(value):
                value = number(f"{kind}[{arm!r}]", value)
                if not (noisy or scale.allows(value)):
                    value, clipped = self._clipped(f"{kind}[{arm!r}]", value, scale), clipped + 1
            numbers.append(value)
        return numbers, clipped

    def _clipped(self, name: str, value: float, scale: Scale) -> float:
        if not self.clip:
            raise ValueError(
                f"{name} is {value!r}, outside the range [{scale.low:g}, {scale.high:g}]; give the "
                "Agent a loss_range or reward_range that holds every value, or clip=True"
            )
        return min(max(value, scale.low), scale.high)


def reported_arms(kind: str, values: Mapping[Arm, Any], revealed: Revealed) -> Revealed:
    """An arm left out is not a zero, and one added was not revealed. Either would be a bias."""
    if len(revealed.certain) == len(revealed.arms) and values.keys() == revealed.certain_set:
        return revealed
    missing = [arm for arm in revealed.certain if arm not in values]
    allowed = set(revealed.arms)
    extra = [arm for arm in values if arm not in allowed]
    if missing or extra:
        faults = [f"lack {listed(missing)}"] * bool(missing)
        faults += [f"include {listed(extra)}, which it did not"] * bool(extra)
        reveals = listed(revealed.certain) or "nothing"
        raise ValueError(f"this decision revealed {reveals}, but the {kind} {' and '.join(faults)}")
    kept = [place for place, arm in enumerate(revealed.arms) if arm in values]
    return revealed._replace(
        arms=tuple(revealed.arms[place] for place in kept),
        positions=[revealed.positions[place] for place in kept],
        weights=[revealed.weights[place] for place in kept if revealed.weights],
    )
