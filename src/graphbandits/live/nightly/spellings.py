"""Series whose names a till or a spreadsheet has spelt another way."""

from collections.abc import Iterable

from graphbandits.core.validate import listed
from graphbandits.live.entries import parts_of


class Spellings:
    """Letter case and leading zeros do not make a new series. An exact match comes first."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(names)
        self._alike: dict[tuple[str, ...], list[str]] = {}
        for name in self._names:
            self._alike.setdefault(_evened(name), []).append(name)
        self.respelt: dict[str, str] = {}
        self.new: list[str] = []

    def of(self, name: str) -> str:
        if name in self._names or not name:
            return name
        if name not in self.respelt:
            alike = self._alike.setdefault(_evened(name), [])
            if not alike:
                alike.append(name)
                self._names.add(name)
                self.new.append(name)
                return name
            if len(alike) > 1:
                meant = listed(sorted(map(typed, alike)))
                raise ValueError(f"the series {typed(name)} could be any of {meant}")
            self.respelt[name] = alike[0]
        return self.respelt[name]


def typed(name: str) -> str:
    """As `--series` takes it."""
    return ",".join(_parts(name))


def _parts(name: str) -> tuple[str, ...]:
    parts = parts_of(name)
    return (parts,) if isinstance(parts, str) else parts


def _evened(name: str) -> tuple[str, ...]:
    return tuple(part.lstrip("0") if part.isdecimal() else part.casefold() for part in _parts(name))
