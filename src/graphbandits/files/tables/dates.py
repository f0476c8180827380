"""Dates as people write them. The whole column settles whether the day or the month is first."""

import re
from contextlib import suppress
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.text import option
from graphbandits.files.strings import Strings, distinct, joined
from graphbandits.files.tables.column import Column

Dates = NDArray[np.datetime64]

_MONTH_NAMES = (
    "jan january januar janv janvier ene enero",
    "feb february februar févr février febrero",
    "mar march mär märz mrz mars marzo",
    "apr april avr avril abr abril",
    "may mai mayo",
    "jun june juni juin junio",
    "jul july juli juil juillet julio",
    "aug august août ago agosto",
    "sep sept september septembre septiembre",
    "oct october okt oktober octobre octubre",
    "nov november novembre noviembre",
    "dec december dez dezember déc décembre dic diciembre",
)
MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_NAME, _DAY, _YEAR = r"(?P<m>[^\W\d]+)", r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<y>\d{4}|\d\d)"
_LAYOUTS = [
    re.compile(layout)
    for layout in (
        r"(?P<y>\d{4})[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)",
        rf"(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)(?P=mark) ?{_YEAR}",
        rf"{_DAY}[-./ ]*{_NAME}[-.,/ ]*{_YEAR}",
        rf"{_NAME}[-./ ]+{_DAY}[-,/ ]+{_YEAR}",
        rf"(?P<y>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
        r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
        r"(?P<y>\d{4})[-/](?P<m>\d\d)",
        rf"{_NAME}[-. ]+(?P<y>\d{{4}})",
    )
]
_HOUR = re.compile(r"(.+?)(?:t|,? (?:at )?)([01]?\d|2[0-3])")
_CLOCK = re.compile(
    r"([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)? ?"
    r"(?:z|utc|gmt)?(?:([-+])([01]\d):?([0-5]\d)?)?"
)
_EPOCH = date(1970, 1, 1).toordinal()


def parse_date(text: str, day_first: bool | None = None) -> np.datetime64:
    """One date that a user typed, read as a cell would be."""
    readings = _readings(pa.array([text.strip()]), day_first)[:, 0]
    fitting = np.unique(readings[~np.isnan(readings)])
    if not len(fitting):
        raise ValueError(f"{text!r} is not a date; write it like 2024-12-31")
    if len(fitting) > 1:
        raise ValueError(f"{text!r} may have the day or the month first; {_advice()}")
    return np.datetime64(int(fitting[0]), "s")


def read_dates(column: Column, rows: Ints, day_first: bool | None) -> Dates:
    if pa.types.is_date32(column.cells.type) and not column.cells.null_count:
        return np.asarray(column.cells).take(rows).astype("datetime64[s]")
    everywhere = _readings(column.text, day_first)
    readings = everywhere[:, rows]
    unread = np.isnan(readings)
    if (hopeless := unread.all(axis=0)).any():
        order = {None: "", True: " with the day first", False: " with the month first"}[day_first]
        raise ValueError(
            f"{column.quoted(rows[np.argmax(hopeless)])}, where a date{order} is needed, "
            "such as 2024-12-31"
        )
    fitting = np.flatnonzero(~unread.any(axis=1))
    if not len(fitting):
        first, second = map(column.quoted, rows[np.argmax(unread, axis=1)])
        raise ValueError(f"{first} and {second}, which mixes day-first and month-first dates")
    if len(fitting) == 2 and (differ := readings[0] != readings[1]).any():
        unread = np.isnan(everywhere)  # Rows that were filtered out may still settle it.
        fitting = np.flatnonzero(~(unread & ~unread[::-1]).any(axis=1))
        if len(fitting) != 1:
            where = column.quoted(rows[np.argmax(differ)])
            raise ValueError(f"{where}, where the day or the month may be first; {_advice()}")
    dates: Dates = readings[fitting[0]].astype(np.int64).astype("datetime64[s]")
    return dates


def _readings(text: Strings, day_first: bool | None) -> Floats:
    """Seconds since 1970, or NaN: a row for each order of day and month that may apply."""
    with suppress(pa.ArrowInvalid):
        text[:100].cast(pa.timestamp("s"))  # Failing on every cell is slow.
        return np.array([text.cast(pa.timestamp("s")).cast(pa.int64()).to_numpy()], np.float64)
    heads, clocks = _cut_at_colon(text)
    places, spellings = distinct(heads)
    days = np.array([_day_and_hour(each, day_first) for each in spellings.to_pylist()])
    orders = [0, 1] if day_first is None else [0 if day_first else 1]
    seconds: Floats = days.T[orders][:, places] * 86400
    if clocks is None:
        return seconds + np.where(np.isnan(days[:, 2]), 0, np.nan)[places]
    hours = days[places, 2]
    places, spellings = distinct(clocks)
    past, half = np.array([_past_the_hour(each) for each in spellings.to_pylist()])[places].T
    hours = np.where(np.isnan(half), hours, np.where(hours > 12, np.nan, hours % 12 + half))
    is_bare = np.isinf(past) & np.isnan(hours)
    times = np.where(is_bare, 0, np.where(np.isinf(past), np.nan, hours * 3600 + past))
    return seconds + times


def _cut_at_colon(text: Strings) -> tuple[Strings, Strings | None]:
    """A million moments have few spellings on either side of the colon, and each is read once."""
    if b":" not in joined(text):
        return text, None
    if b"." in joined(text[:1]).partition(b":")[2]:
        text = pc.replace_substring_regex(text, r"(:\d\d:\d\d)\.\d+", r"\1")
    parts = pc.split_pattern(pc.binary_join_element_wise(text, "", ":"), ":", max_splits=1)
    return pc.list_element(parts, 0), pc.list_element(parts, 1)


def _past_the_hour(clock: str) -> tuple[float, float]:
    """Seconds (infinite if there is no time), and the hours that AM or PM adds."""
    if not clock:
        return np.inf, np.nan
    if not (found := _CLOCK.fullmatch(" ".join(clock[:-1].lower().split()))):
        return np.nan, np.nan
    minutes, seconds, half, sign, zone_hours, zone_minutes = found.groups("0")
    zone = (int(zone_hours) * 60 + int(zone_minutes)) * (-1 if sign == "-" else 1)
    return (int(minutes) - zone) * 60 + int(seconds), {"a": 0, "p": 12}.get(half, np.nan)


def _day_and_hour(head: str, day_first: bool | None) -> tuple[float, float, float]:
    """Days since 1970 with the day first and with the month first, and the hour."""
    head = _WEEKDAY.sub("", " ".join(head[:80].lower().split()))
    if (timed := _HOUR.fullmatch(head)) and (days := _days(timed[1], day_first)):
        return *days, int(timed[2])
    return *(_days(head, day_first) or (np.nan, np.nan)), np.nan


def _days(text: str, day_first: bool | None) -> tuple[float, float] | None:
    found = next(filter(None, (layout.fullmatch(text) for layout in _LAYOUTS)), None)
    if found is None:
        return None
    parts = found.groupdict()
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        if parts.get("mark") == "-" and day_first is None:
            return None  # 24-12-31 may have the year first.
        year += 2000 if year < 69 else 1900
    if "a" in parts:
        first, second = int(parts["a"]), int(parts["b"])
        return _day_number(year, second, first), _day_number(year, first, second)
    month = int(parts["m"]) if parts["m"].isdecimal() else MONTHS.get(parts["m"], 0)
    number = _day_number(year, month, int(parts.get("d", 1)))
    return number, number


def _day_number(year: int, month: int, day: int) -> float:
    try:
        return date(year, month, day).toordinal() - _EPOCH
    except ValueError:
        return np.nan


def _advice() -> str:
    return f"say which with {option('day_first', 'True')} or {option('day_first', 'False')}"
