"""Users' text, and the names of options, as they are shown."""

import re
from collections.abc import Callable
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
