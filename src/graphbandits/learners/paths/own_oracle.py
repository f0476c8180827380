"""A state that holds a user's oracle is not meant for compiling, so it gets no warning."""

from typing import Any

from graphbandits.core.protocol import Feedback, State, Turn


class InPython:
    def __init__(self, state: State) -> None:
        self.state = state

    def choose(self, turn: Turn) -> int:
        return self.state.choose(turn)

    def update(self, feedback: Feedback) -> None:
        self.state.update(feedback)


def runnable(state: Any) -> State:
    """For a record with the field `oracle`."""
    return state if isinstance(state.oracle, tuple) else InPython(state)
