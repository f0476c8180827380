"""Printing. A label from a user's file stays text, and cannot send codes to the terminal."""

import sys

from graphbandits.core.text import printable


def say(text: str) -> None:
    print(printable(text), flush=True)


def remark(text: str) -> None:
    """On the standard error, apart from the result."""
    print(printable(text), file=sys.stderr, flush=True)


def as_flag(name: str, value: str) -> str:
    if (name, value) == ("day_first", "False"):
        return "--month-first"
    return f"--{name.replace('_', '-')} {'' if value == 'True' else value}".rstrip()
