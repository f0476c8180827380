"""Messages that say where a mistake is, and what was probably meant."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from graphbandits.core.text import UnclearError
from graphbandits.core.validation import listed


def suggestion(given: Any, choices: Iterable[str]) -> str:
    by_folded = {choice.lower().replace("_", ""): choice for choice in choices}
    folded = str(given).lower().replace("_", "").replace("-", "")
    close = difflib.get_close_matches(folded, by_folded, 1, 0.65)
    if close:
        return f"did you mean {by_folded[close[0]]!r}?"
    return f"the choices are {listed(by_folded.values(), 60)}" if by_folded else "there are none"


def require_variable(name: Any, choices: list[str]) -> None:
    if name not in choices:
        raise ValueError(f"the sweep has no variable {name!r}; {suggestion(name, choices)}")


def point_text(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())


@contextmanager
def located(where: str, values: Mapping[str, Any] | None = None) -> Iterator[None]:
    """Start the message of bad input with its key, unless a key further in is there already."""
    try:
        yield
    except (OSError, TypeError, ValueError) as error:
        if not hasattr(error, "key"):
            place = f"{where}, with {point_text(values)}" if values else where
            if isinstance(error, OSError) and error.filename:
                error.filename = f"{place}: {error.filename}"
            elif isinstance(error, UnclearError):
                error.cause = f"{place}: {error.cause}"
            elif not str(error).startswith(f"{where}."):
                error.args = (f"{place}: {error}",)
            vars(error)["key"] = where
        raise
