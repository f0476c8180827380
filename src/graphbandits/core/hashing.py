"""A table that gives each new key the next place in an array, in compiled code."""

from typing import NamedTuple

import numpy as np

from graphbandits._jit.compile import kernel, not_inlined
from graphbandits.core.arrays import Indices, Ints, zeros


@kernel
def scattered(key: int, size: int) -> int:
    """A place in a table whose size is a power of two (Fibonacci hashing)."""
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(mixed >> np.uint64(40))) & (size - 1)


class KeyTable(NamedTuple):
    """Open addressing. Keys are never removed."""

    keys: Ints
    """By slot."""
    places: Indices
    """By hash: 1 + a slot, or 0."""
    size: Ints

    def place_of(self, key: int) -> int:
        place = scattered(key, len(self.places))
        while self.places[place] and self.keys[self.places[place] - 1] != key:
            place = (place + 1) & (len(self.places) - 1)
        return place

    @not_inlined
    def find(self, key: int) -> int:
        """The key's slot, or −1."""
        return int(self.places[self.place_of(key)]) - 1

    @not_inlined
    def slot_of(self, key: int) -> int:
        """The same, but a new key gets a slot while there is room."""
        place = self.place_of(key)
        if not self.places[place] and self.size[0] < len(self.keys):
            self.keys[self.size[0]] = key
            self.size[0] += 1
            self.places[place] = self.size[0]
        return int(self.places[place]) - 1


def new_key_table(capacity: int) -> KeyTable:
    places = zeros(1 << (capacity + capacity // 2).bit_length(), np.int32)
    return KeyTable(zeros(capacity, np.int64), places, zeros(1, np.int64))
