"""What each pending decision's update will need, end to end in one array."""

from typing import NamedTuple

import numpy as np

from graphbandits.core.arrays import Floats, Ints
from graphbandits.core.desk import Desk

SIZE, PLAYED, PROBABILITY, PARTS = range(4)  # Places in a record. Context and notes follow.


class Shelf(NamedTuple):
    cells: Floats
    top: Ints

    def has_room(self, desk: Desk) -> bool:
        longest = PARTS + desk.parts.shape[1] + desk.context.shape[1] + desk.notes.shape[1]
        return bool(self.top[0] + longest <= len(self.cells))

    def put(self, desk: Desk) -> int:
        """Keep the decision that is on the desk, and return its place."""
        place, parts, features = self.top[0], desk.parts.shape[1], desk.context.shape[1]
        record, notes = self.cells[place:], min(max(desk.notes_kept[0, 0], 0), desk.notes.shape[1])
        record[SIZE] = size = PARTS + parts + features + notes
        record[PLAYED], record[PROBABILITY] = desk.played[0], desk.probability[0, 0]
        for n in range(parts):
            record[PARTS + n] = desk.parts[0, n]
        for n in range(features):
            record[PARTS + parts + n] = desk.context[0, n]
        kept = record[PARTS + parts + features :]
        for n in range(notes):
            kept[n] = desk.notes[0, n]
        self.top[0] = place + size
        return int(place)

    def take(self, place: int, desk: Desk) -> None:
        record, parts, features = self.cells[place:], desk.parts.shape[1], desk.context.shape[1]
        desk.played[0], desk.probability[0, 0] = int(record[PLAYED]), record[PROBABILITY]
        for n in range(parts):
            desk.parts[0, n] = int(record[PARTS + n])
        for n in range(features):
            desk.context[0, n] = record[PARTS + parts + n]
        kept = record[PARTS + parts + features : int(record[SIZE])]
        for n in range(len(kept)):
            desk.notes[0, n] = kept[n]

    def free(self, place: int) -> None:
        """Only the last record's room comes back at once. The rest waits for `packed`."""
        if place + self.cells[place + SIZE] == self.top[0]:
            self.top[0] = place


def packed(cells: Floats, places: Ints) -> tuple[Floats, Ints]:
    """Just the records at these places, and their new places."""
    sizes = cells[places + SIZE].astype(np.int64)
    starts = np.cumsum(sizes) - sizes
    if sizes.sum() > 200 * len(sizes):  # An index for each number would double the memory.
        return np.concatenate([cells[at : at + size] for at, size in zip(places, sizes)]), starts
    return cells[np.repeat(places - starts, sizes) + np.arange(sizes.sum())], starts
