"""A column as yes or no."""

import re

import numpy as np

from graphbandits.core.arrays import Bools, Ints
from graphbandits.core.validate import listed
from graphbandits.files.tables.column import Column
from graphbandits.files.tables.strings import distinct

_YES = (
    "1 true t yes y ja wahr oui vrai si sí ok finished done success succeeded successful solved "
    "complete completed passed pass won win good"
)
_NO = (
    "0 false f no n nein falsch non faux timeout timedout memout outofmemory oom crash crashed "
    "notapplicable other error fail failed failure killed aborted cancelled canceled unfinished "
    "unsolved lost loss lose bad"
)
_MEANINGS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


def flag_of(text: str) -> bool | None:
    return _MEANINGS.get(re.sub(r"(?<=^[01])[.,]0{1,2}$|(?<=[a-z])[-_ ]", "", text.casefold()))


def read_flags(column: Column, rows: Ints) -> Bools:
    codes, spellings = distinct(column.at(rows))
    met = spellings.to_pylist()
    meanings = []
    for code, text in enumerate(met):
        meanings.append(flag_of(text))
        if meanings[-1] is None:
            raise ValueError(
                f"{column.quoted(rows[np.argmax(codes == code)])}, where a yes or no is needed, "
                f"such as 1/0, true/false, ok/timeout or won/lost; the column holds {listed(met)}"
            )
    return np.array(meanings, np.bool_)[codes]
