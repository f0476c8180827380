"""What a learner is: a description that starts a fresh state for each run."""

import functools
import inspect
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from numpy.typing import NDArray

from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.buffers import BufferSizes
from graphbandits.core.protocol import Feedback, State, Turn
from graphbandits.graphs.base import FeedbackGraph, Weights
from graphbandits.learners.forecast import ForecastReport
from graphbandits.problems.base import Problem
from graphbandits.problems.censored import CensoredProblem
from graphbandits.problems.networks import Influence


@dataclass(frozen=True)
class Needs:
    """What a learner relies on. A mismatch is refused before the first round."""

    observable: bool = True
    """Something reveals each arm."""
    self_loops: bool = False
    """Every arm reveals itself."""
    full_information: bool = False
    """Every arm reveals every arm."""
    graph: Literal["before", "after"] | None = None
    """It must be shown each round's graph, at the latest then."""
    horizon: bool = False
    loss_range: bool = True
    side_observations: bool = True
    """If false, it is handed the played arm's loss alone."""
    weights: tuple[Weights, ...] = ()
    """The kinds of edge weight that it copes with."""
    strongly_observable: bool = False
    """Each arm reveals itself or is revealed by all the others."""
    fixed_graph: bool = False
    """One graph serves for all rounds, and it reads that graph before the first."""
    problems: tuple[type[Problem], ...] = ()
    """If there are any, it plays only these kinds of problem."""
    network_rules: bool = False
    """It can avoid an item that may not be repeated, and knows that a node reached is no loss."""
    sets: bool = False
    """It can play a problem whose action is a set of arms, such as a route."""
    acyclic: bool = False
    """The roads that a route may use form no cycle."""


@dataclass(frozen=True)
class Setting:
    """What a learner is told before the first round."""

    graph: FeedbackGraph
    horizon: int | None = None
    problem: Problem | None = None
    features: int = 0
    """The length of each round's context, with a problem's open terms."""
    parts: int = 0
    """Where an action is a set of arms, the most that it may hold."""
    live: bool = False
    """In an `Agent`, which may be handed another graph for a round."""
    scale: float = 1.0
    """What the user's losses, and so their noise, are multiplied by on the way to the learner."""
    feature_names: tuple[Any, ...] = ()
    """If the user gave any."""
    has_range: bool = True
    """Whether the losses' range is known, so that they reach the learner scaled to [0, 1]."""

    @property
    def arms(self) -> int:
        """The number of arms."""
        return len(self.graph)

    @property
    def most_revealed(self) -> int:
        """A limit on the number of arms observed in a round."""
        if isinstance(self.problem, Influence):
            return 1 + self.arms  # The node played, and then those that it reached.
        return self.arms if self.live or self.parts else self.graph.most_revealed


@dataclass(frozen=True)
class ArmChange:
    """How an agent's arms after a change relate to those before, for `Learner.transfer`."""

    before: Setting
    after: Setting
    old_positions: Ints
    """Of the arms that stay, before the change."""
    new_positions: Ints
    """Of the same arms, after it."""

    @property
    def loss_factor(self) -> float:
        """What a gap between two scaled losses is multiplied by, if the range has changed."""
        return self.after.scale / self.before.scale

    def copy(self, old: NDArray[Any], new: NDArray[Any]) -> None:
        """Copy the entries, or the rows, of the arms that stay."""
        new[self.new_positions] = old[self.old_positions]

    def copy_totals(self, old: Floats, new: Floats) -> bool:
        """Copy total losses, with the best at zero like a new arm. False if no arm stays."""
        kept = old[self.old_positions]
        if len(kept):
            new[self.new_positions] = (kept - kept.min()) * self.loss_factor
        return len(kept) > 0


@dataclass(frozen=True, repr=False)
class Learner(ABC):
    """An immutable description of an algorithm. It never holds a run's state.

    Every learner takes `name=`, for tables and legends, and `check=False`, which runs it even
    where its needs are not met.
    """

    name: str | None = field(default=None, kw_only=True)
    check: bool = field(default=True, kw_only=True)

    needs = Needs()
    version = 1
    """Raise it when the state changes its meaning. A store then rebuilds the state from its log."""

    @abstractmethod
    def start(self, setting: Setting) -> State:
        """A fresh state. A `NamedTuple` of arrays and numbers is compiled; anything else is not."""

    def notes(self, setting: Setting) -> int:
        """How many numbers each decision may carry to its update, in `turn.notes`."""
        return 0

    def transfer(self, old: Any, new: Any, change: ArmChange) -> bool:
        """When an agent's arms change, move what was learnt from the old state into a fresh one.

        Return True if the new state now has all that it needs. Otherwise it is taught the last
        25,000 outcomes again. A subclass that defines `start` does not inherit this method.
        """
        return False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # Its parent's method would copy the parent's part of the state, and lose the rest.
        nearest = next(each for each in cls.__mro__ if vars(each).keys() & {"start", "transfer"})
        if "transfer" not in vars(nearest):
            cls.transfer = Learner.transfer  # type: ignore[method-assign]

    def reads_losses(self, setting: Setting) -> bool:
        """False spares it the losses of a problem whose hidden value is all that it reads."""
        return True

    def buffer_sizes(self, setting: Setting) -> BufferSizes:
        observations = setting.most_revealed if self.needs.side_observations else 1
        spared = isinstance(setting.problem, CensoredProblem) and not self.reads_losses(setting)
        return BufferSizes(
            observations=0 if spared else observations,
            notes=self.notes(setting),
            features=setting.features,
            parts=setting.parts,
            weighted=setting.graph.weights is not None,
        )

    def explain(self, setting: Setting, state: Any) -> str:
        """What it is doing with this state, and why."""
        return f"It is {self.describe()}, as was asked for."

    def report(self, setting: Setting, state: Any) -> ForecastReport | None:
        """Where this state writes its forecasts, if it makes any."""
        return None

    def effects(self, setting: Setting, numbers: Floats) -> list[str]:
        """What raised or lowered the forecast that a report had, a line for each."""
        return []

    def leader(self, setting: Setting, state: Any) -> Ints | None:
        """Without a report: the cell in which `choose` leaves the arm that looked best."""
        return None

    def withdraw(self, setting: Setting, state: Any, number: int) -> None:  # noqa: B027
        """That decision was cancelled, so no outcome will come."""

    def pools(self, setting: Setting) -> bool:
        """Whether the series of a store learn from one another. Only `Auto` on stock can."""
        return False

    def for_advice(self) -> "Learner":
        """The learner to use where it is shown everything, and so has no need to explore."""
        return self

    def favourite(self, state: Any) -> int | None:
        """The arm that looked best in the last round, if it may have played another to explore."""
        return None

    def workings(self, state: Any, t: int) -> dict[str, Any]:
        """For `gb.trace`: named numbers, or arrays over the arms, after round t's choice."""
        return {}

    def describe(self) -> str:
        """The class and whichever options differ from their defaults."""
        options = [
            f"{name}={getattr(self, name)!r}"
            for name, default in _defaults(type(self)).items()
            if hasattr(self, name) and repr(getattr(self, name)) != repr(default)
        ]
        return type(self).__name__ + (f"({', '.join(options)})" if options else "")

    @property
    def label(self) -> str:
        return self.describe() if self.name is None else str(self.name)


@functools.lru_cache(256)
def _defaults(kind: Any) -> dict[str, Any]:
    """Of a dataclass's fields, or of the arguments of an `__init__` that was written by hand."""
    options = {option.name: option.default for option in fields(kind)}
    for name, parameter in inspect.signature(kind).parameters.items():
        options.setdefault(name, parameter.default)
    return {name: each for name, each in options.items() if name not in ("name", "check")}


def checked_learner(learner: Any) -> Learner:
    if isinstance(learner, type) and issubclass(learner, Learner):
        raise TypeError(f"pass {learner.__name__}(), with the brackets, not the class itself")
    if not isinstance(learner, Learner):
        raise TypeError(f"expected a learner, such as gb.Auto(), not {learner!r}")
    return learner


def started(learner: Learner, setting: Setting) -> State:
    state = learner.start(setting)
    for method in ("choose", "update"):
        if not callable(getattr(state, method, None)):
            raise TypeError(f"the state that {learner.label} starts has no method {method!r}")
    return state


class InPython:
    """A base for a state whose methods run as plain Python."""

    def __init__(self, state: State) -> None:
        self.state = state

    def choose(self, turn: Turn) -> int:
        return self.state.choose(turn)

    def update(self, feedback: Feedback) -> None:
        self.state.update(feedback)


def runnable(state: Any) -> State:
    """For a record with the field `oracle`."""
    return state if isinstance(state.oracle, tuple) else InPython(state)
