"""A whole run as bytes: a line of JSON, and then the contents of its arrays, compressed."""

import json
import math
import zlib
from dataclasses import asdict

import numpy as np

from graphbandits.files.plain import (
    NotPlainError,
    array_from,
    array_header,
    from_plain,
    to_plain,
    to_text,
)
from graphbandits.live.durable.states import MisfitError, StateReader, StateWriter
from graphbandits.live.run import Counts, Run
from graphbandits.live.seat import Seat

MOST_BYTES = 900_000_000  # SQLite takes a billion in one row.


def classes_in(fresh: Run) -> dict[str, type] | None:
    """Those that a snapshot may name. None if the state is not plain data."""
    writer = StateWriter()
    try:
        writer.write(fresh.seat.state)
    except (NotPlainError, RecursionError):
        return None
    return writer.classes


def save(run: Run, classes: dict[str, type] | None) -> bytes | None:
    """None if the state is not plain data."""
    if classes is None:
        return None
    writer, seat = StateWriter(classes), run.seat
    lists = [np.fromiter(each, np.int64, len(each)) for each in (run.waiting, run.asked)]
    imposed = np.array([(n, *each) for n, each in run.imposed.items()], np.float64).reshape(-1, 3)
    writer.arrays += [*seat.tally, *run.packed_shelf(), *lists, imposed]
    try:
        state = writer.write(seat.state)
        headers = list(map(array_header, writer.arrays))
    except (NotPlainError, RecursionError):
        return None
    facts = {"issued": run.issued, "stream": seat.key, "counts": asdict(run.counts)}
    head = to_text({**to_plain(facts), "arrays": headers, "state": state}).encode()
    content = zlib.compress(b"".join([head, b"\n", *(x.tobytes() for x in writer.arrays)]), 1)
    return content if len(content) <= MOST_BYTES else None


def restore(fresh: Run, classes: dict[str, type] | None, content: bytes) -> None:
    """After a `MisfitError` the run is of no use."""
    try:
        line, _, rest = zlib.decompress(content).partition(b"\n")
        head, arrays, start = json.loads(line), [], 0
        for dtype, shape in head["arrays"]:
            size = np.dtype(dtype).itemsize * math.prod(shape)
            arrays.append(array_from(dtype, shape, memoryview(rest)[start : start + size]))
            start += size
        state = StateReader(classes or {}, arrays).read(head["state"], fresh.seat.state)
        by_arm, overall, records, places, waiting, asked, imposed = arrays[:7]
        fresh.seat = seat = Seat(fresh.domain, state, head["stream"], logs_chances=True)
        seat.tally.arms[:], seat.tally.overall[:] = by_arm, overall
        seat.stock_shelf(records)
        fresh.issued, fresh.counts = head["issued"], Counts(**from_plain(head["counts"]))
    except (zlib.error, LookupError, TypeError, ValueError) as error:
        raise MisfitError(str(error)) from None
    fresh.waiting = dict(zip(waiting.tolist(), places.tolist()))
    fresh.asked = dict.fromkeys(asked.tolist())
    fresh.imposed = {int(n): (int(played), chance) for n, played, chance in imposed.tolist()}
