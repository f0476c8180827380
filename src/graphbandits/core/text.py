"""Users' text, and the names of options, as messages show them."""

import re
from collections.abc import Callable, Mapping
from contextvars import ContextVar

# Controls, halves of surrogate pairs, and marks that would reverse the text after them.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


option_spelling: ContextVar[Callable[[str, str], str]] = ContextVar(
    "option_spelling", default=lambda name, value: f"{name}={value}"
)
"""How a message names an option and its value. The command line sets its own."""


def option(name: str, value: str = "") -> str:
    """For a message: the option as it is written in whichever interface is in use."""
    return option_spelling.get()(name, value)


_ARGUMENTS = {
    "directed": "directed= (True if (a, b) means only that a reveals b, False if b reveals a too)",
    "self_loops": "self_loops= (True if playing an arm shows its own loss, False to take the input "
    "as written)",
    "weights": 'weights= (there are entries other than 0 and 1: "signal", "probability", '
    '"precision" or "ignore")',
    "header": "header= (True if the first row is not an edge, False if it is)",
    "format": 'format= ("edges" or "table")',
    "columns": "columns= (names or numbers of the played, revealed and any weight columns)",
    "exact_labels": "exact_labels=True if that is meant",
}


class UnclearError(ValueError):
    """It names the options that would settle the matter, so that a command can name its flags."""

    def __init__(self, cause: str, *options: str) -> None:
        super().__init__(cause, *options)
        self.cause, self.options = cause, options

    def worded(self, hints: Mapping[str, str]) -> str:
        return f"{self.cause}; pass " + "; and ".join(hints[option] for option in self.options)

    def __str__(self) -> str:
        return self.worded(_ARGUMENTS)
