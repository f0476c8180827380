"""The statements on a store's tables. Each runs inside a transaction."""

from typing import Any, NamedTuple

from graphbandits.live.store.database import Store

PAGE = 2_000
_EVENTS = "SELECT step, time, kind, decision, key, json, probability, features, chances FROM events"
_BY_DECISION = f"{_EVENTS} INDEXED BY by_decision WHERE series = ? AND decision"


class EventRow(NamedTuple):
    """A row of the table `events`, without its series."""

    step: int
    time: float
    kind: str
    decision: Any = None
    key: str | None = None
    json: Any = None
    probability: float | None = None
    features: bytes | None = None
    chances: bytes | None = None


class SnapshotRow(NamedTuple):
    """A row of the table `snapshots`. Without content, it says which version made the decisions."""

    step: int
    version: str
    content: bytes | None


def series_names(store: Store) -> list[str]:
    return [name for (name,) in store.rows("SELECT name FROM series WHERE name != '' ORDER BY id")]


def series_id(store: Store, name: str) -> int | None:
    found = store.rows("SELECT id FROM series WHERE name = ?", (name,))
    return int(found[0][0]) if found else None


def add_series(store: Store, name: str) -> int | None:
    store.rows("INSERT INTO series (name) VALUES (?)", (name,))
    return series_id(store, name)


def add_event(store: Store, series: int | None, row: EventRow) -> None:
    store.rows("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (series, *row))


def times_from(store: Store, series: int | None, step: int) -> list[tuple[int, float]]:
    """The step and the time of this event and of the next, as far as they exist."""
    sql = "SELECT step, time FROM events WHERE series = ? AND step >= ? ORDER BY step LIMIT 2"
    return store.rows(sql, (series, step))


def last_events(store: Store) -> list[tuple[int, int, float]]:
    """Each series' id, with the step and the time of its last event."""
    return store.rows("SELECT series, max(step), time FROM events GROUP BY series")


def events_after(store: Store, series: int | None, step: int) -> list[EventRow]:
    sql = f"{_EVENTS} WHERE series = ? AND step > ? ORDER BY step LIMIT {PAGE}"
    return list(map(EventRow._make, store.rows(sql, (series, step))))


def events_of_decisions(store: Store, series: int | None, ids: range, step: int) -> list[EventRow]:
    sql = f"{_BY_DECISION} BETWEEN ? AND ? AND step <= ? ORDER BY decision, step"
    return list(map(EventRow._make, store.rows(sql, (series, ids[0], ids[-1], step))))


def changes_of_arms(store: Store, series: int | None, step: int) -> list[EventRow]:
    sql = f"{_BY_DECISION} IS NULL AND step <= ? ORDER BY step"
    return list(map(EventRow._make, store.rows(sql, (series, step))))


def id_with_key(store: Store, series: int | None, key: str) -> int | None:
    sql = "SELECT decision FROM events INDEXED BY by_key WHERE series = ? AND key = ?"
    found = store.rows(sql, (series, key))
    return int(found[0][0]) if found else None


def count_unanswered(store: Store, key: str) -> int:
    """How many decisions, in any series, have this key and are pending."""
    sql = (
        "SELECT count(*) FROM series CROSS JOIN events AS made INDEXED BY by_key "
        "ON made.series = series.id AND made.key = ? WHERE (SELECT count(*) FROM events "
        "INDEXED BY by_decision WHERE series = made.series AND decision = made.decision) = 1"
    )
    return int(store.rows(sql, (key,))[0][0])


def snapshot(store: Store, series: int | None) -> SnapshotRow | None:
    found = store.rows("SELECT step, version, content FROM snapshots WHERE series = ?", (series,))
    return SnapshotRow(*found[0]) if found else None


def replace_snapshot(store: Store, series: int | None, row: SnapshotRow) -> None:
    store.rows("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?)", (series, *row))
