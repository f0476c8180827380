"""Cells as bytes, with the user's code in them, for workers that do not have its files."""

import pickle
import sys
from contextlib import ExitStack

import cloudpickle

from graphbandits._jit.compile import jitted_pickler
from graphbandits.simulate.experiment.design import Cell
from graphbandits.simulate.experiment.fingerprint import Fingerprinter


def pack(cells: list[Cell], code: Fingerprinter) -> bytes:
    """`code` has seen the cells, and so knows the user's modules."""
    late = {
        name: module
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] in code.imported_late
    }
    with ExitStack() as stack:
        for pickler in (cloudpickle, jitted_pickler()):
            for name in (
                code.modules & sys.modules.keys()
            ) - pickler.list_registry_pickle_by_value():
                pickler.register_pickle_by_value(sys.modules[name])
                stack.callback(pickler.unregister_pickle_by_value, sys.modules[name])
        try:
            return bytes(cloudpickle.dumps((late, cells), protocol=5))
        except (TypeError, ValueError, pickle.PicklingError) as error:
            raise ValueError(f"this experiment cannot be sent to a cluster: {error}") from None


def unpack(parcel: bytes) -> list[Cell]:
    late, cells = pickle.loads(parcel)
    sys.modules.update(late)
    return list(cells)
